"""What a run left out because a backend kept crashing."""

from collections import defaultdict
from collections.abc import Sequence

from armnn_py.judging.record import CONTRACT, Record

_MOST_LAYERS = 8


def layer_and_type(record: Record) -> tuple[str, str]:
    """The checks that are stopped together share these. A layer's checks of the contract count as one more type."""
    if record.layer == CONTRACT:
        return record.case.partition("-")[2].partition("-")[0], CONTRACT
    return record.layer, record.drawn_type or record.traits.get("input", "")


def objection(backend_id: str, not_run: Sequence[Record]) -> str:
    types = defaultdict(set)
    for layer, data_type in map(layer_and_type, not_run):
        types[layer].add(data_type.strip("()"))
    places = [f"{layer} ({', '.join(sorted(types[layer]))})" for layer in sorted(types)]
    more = f" and {len(places) - _MOST_LAYERS} more" * (len(places) > _MOST_LAYERS)
    return (
        f"The run was cut short: {backend_id} kept crashing or hanging in {', '.join(places[:_MOST_LAYERS])}{more}, "
        f"so {len(not_run)} of its cases did not run. --max-crashes 0 runs them all."
    )
