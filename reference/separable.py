"""Layers whose large tensors can be cut into pieces that are each the same layer on a small tensor."""

from collections.abc import Callable, Collection, Sequence
from functools import wraps
from operator import attrgetter
from typing import Any

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, Shape
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.reference import Reference
from armnn_py.reference.expectation import AcceptedRange, Expectation
from armnn_py.reference.pieces import Index, assemble, parts, pieces

_LIMITS = attrgetter("low", "high", "nan_passes", "unspecified")


def in_pieces(
    expect: Callable[..., Expectation], inputs: Sequence[Array], shape: Shape, whole_axes: Collection[int] = ()
) -> Expectation:
    """`expect(*inputs)`, for inputs that broadcast to its shape on all but `whole_axes`."""
    if len(boxes := pieces(shape, whole_axes)) == 1:
        return expect(*inputs)
    return joined(lambda box: expect(*parts(inputs, box)), boxes, shape)


def joined(expect: Callable[[Index], Expectation], boxes: Sequence[Index], shape: Shape) -> Expectation:
    """One expectation from those of its boxes.

    For the range each is worked out again, since to keep their steps would take hundreds of bytes an element.
    """
    if len(boxes) == 1:
        return expect(boxes[0])

    def collect(fields: Callable[[Expectation], Sequence[Any]]) -> list[Array]:
        return assemble(shape, ((box, [each for each in fields(expect(box)) if each is not None]) for box in boxes))

    value, *real = collect(attrgetter("value", "real"))
    return Expectation(value, lambda: AcceptedRange(*collect(lambda piece: _LIMITS(piece.accepted))), *real)


def separable(whole_axes: Callable[[Any], Collection[int]]) -> Callable[[Reference], Reference]:
    """For a reference with one output, in which elements meet only along `whole_axes(descriptor)`.

    It gets the infos of the whole tensors, and so must take shapes from the arrays.
    """

    def wrap(reference: Reference) -> Reference:
        @wraps(reference)
        def cut(
            descriptor: Any, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
        ) -> Sequence[Expectation]:
            def expect(*arrays: Array) -> Expectation:
                return reference(descriptor, arrays, info, conventions)[0]

            if any(tensor.scales for tensor in info.input_infos + info.output_infos):
                return [expect(*inputs)]
            return [in_pieces(expect, inputs, info.output_infos[0].shape, whole_axes(descriptor))]

        return cut

    return wrap


element_by_element = separable(lambda _: ())
