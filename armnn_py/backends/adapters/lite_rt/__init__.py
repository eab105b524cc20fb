"""LiteRT's builtin kernels, and its XNNPACK delegate. A layer is a model of one operator, made by a translation.

A translation takes the descriptor, then a `Tensor` for each input and each output, and returns an `Operator`.
"""

from armnn_py.backends.adapters.adapter import Translations
from armnn_py.core.errors import BackendUnavailableError

try:
    import ai_edge_litert.interpreter
except ImportError as error:
    raise BackendUnavailableError(f'{error}; install the extra: pip install ".[litert]"') from error

TRANSLATIONS = Translations()
