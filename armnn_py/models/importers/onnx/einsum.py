"""Einsum, as one product of matrices for each operand after the first."""

import re
from collections.abc import Collection, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

import armnn_py as ann
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.models.importers.onnx.operator import Operator, Translation, unsupported
from armnn_py.models.importers.onnx.steps import broadcast, taken

_TERM = r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*"
_UNNAMED = "01234"
"""Labels for the axes of an ellipsis, which align at the last."""


class _Labelled(NamedTuple):
    tensor: Tensor
    labels: str
    """One for each axis."""

    def extents(self, labels: str) -> list[int]:
        return [self.tensor.shape[self.labels.index(label)] for label in labels]


def _spelt_out(term: str, rank: int) -> str:
    unnamed = max(rank - len(term.replace("...", "")), 0)
    if len(labels := term.replace("...", _UNNAMED[len(_UNNAMED) - unnamed :])) != rank:
        raise InvalidArgumentError(f"the term {term!r:.30} does not fit a tensor of rank {rank}")
    return labels


def _parsed(op: Operator) -> tuple[list[str], str]:
    """The labels of each operand, and those of the result."""
    equation = op.attribute("equation").replace(" ", "")
    left, arrow, right = equation.partition("->")
    terms = left.split(",")
    if len(terms) != len(op.node.input) or not all(re.fullmatch(_TERM, each) for each in (*terms, right)):
        raise unsupported("equation", equation)
    inputs = [_spelt_out(term, len(op[position].shape)) for position, term in enumerate(terms)]
    present = "".join(inputs)
    if not arrow:
        right = "..." + "".join(sorted(label for label in present if label.isalpha() and present.count(label) == 1))
    output = right.replace("...", "".join(label for label in _UNNAMED if label in present))
    if len(set(output)) < len(output) or not set(output) <= set(present):
        raise unsupported("equation", equation)
    return inputs, output


def _arranged(op: Operator, x: _Labelled, groups: Sequence[str]) -> Tensor:
    """With one axis for each group of labels."""
    ordered = op.aside("Transpose").transpose(x.tensor, [x.labels.index(label) for label in "".join(groups)])
    return op.aside("Reshape").reshape(ordered, [prod(x.extents(group)) for group in groups])


def _diagonal(op: Operator, x: _Labelled) -> _Labelled:
    """Where a label occurs twice."""
    if (distinct := "".join(dict.fromkeys(x.labels))) == x.labels:
        return x
    if x.extents(x.labels) != list(x.tensor.shape):
        raise InvalidArgumentError("axes with one label must have one extent")
    grid = np.indices(x.extents(distinct))
    places = np.ravel_multi_index([grid[distinct.index(label)] for label in x.labels], x.tensor.shape)
    flat = op.aside("Flatten").reshape(x.tensor, (-1,))
    elements = taken(op.aside("Gather"), flat, 0, np.ravel(places))
    return _Labelled(op.aside("Reshape").reshape(elements, x.extents(distinct)), distinct)


def _summed_to(op: Operator, x: _Labelled, kept: Collection[str]) -> _Labelled:
    axes = [axis for axis, label in enumerate(x.labels) if label not in kept]
    total = op.aside("Sum").reduce(x.tensor, ann.ReduceOperation.Sum, axes, keep=False)
    return _Labelled(total, "".join(label for label in x.labels if label in kept))


def _product(op: Operator, x: _Labelled, y: _Labelled, later: str) -> _Labelled:
    """It sums over the labels that are not needed later."""
    x, y = _summed_to(op, x, later + y.labels), _summed_to(op, y, later + x.labels)
    shared = "".join(label for label in x.labels if label in y.labels)
    extents = dict(zip(shared, map(max, x.extents(shared), y.extents(shared)), strict=True))
    x, y = (
        _Labelled(broadcast(op.aside("BroadcastTo"), tensor, list(map(extents.get, labels, tensor.shape))), labels)
        for tensor, labels in (x, y)
    )
    batch, terms = ("".join(label for label in shared if (label in later) == stays) for stays in (True, False))
    rows, columns = ("".join(label for label in side.labels if label not in shared) for side in (x, y))
    factors = _arranged(op, x, (batch, rows, terms)), _arranged(op, y, (batch, terms, columns))
    product = op.layer(ann.BatchMatMulDescriptor(), *factors)
    shape = x.extents(batch + rows) + y.extents(columns)
    return _Labelled(op.aside("Reshape").reshape(product, shape), batch + rows + columns)


def _einsum(op: Operator) -> Tensor:
    inputs, output = _parsed(op)
    op.floats()
    result, *others = (_diagonal(op, _Labelled(op[position], labels)) for position, labels in enumerate(inputs))
    for position, other in enumerate(others, 2):
        result = _product(op, result, other, output + "".join(inputs[position:]))
    return _arranged(op, _summed_to(op, result, output), output)


TRANSLATIONS: dict[str, Translation] = {"Einsum": _einsum}
