"""LiteRT's builtin kernels, and its XNNPACK delegate. A layer is a model of one operator, made by a translation.

A translation takes the descriptor, then a `Tensor` for each input and each output, and returns an `Operator`.
Only `factory` needs the runtime.
"""

from armnn_py.backends.adapters.adapter import Translations

TRANSLATIONS = Translations()
