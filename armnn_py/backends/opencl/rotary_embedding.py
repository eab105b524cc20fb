"""RotaryEmbedding."""

from math import prod

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.tuned import floats
from armnn_py.layers.rotary_embedding import RotaryEmbeddingDescriptor


@launches(RotaryEmbeddingDescriptor)
def rotary_embedding(plan: Plan, descriptor: RotaryEmbeddingDescriptor, inputs: Handles, outputs: Handles) -> None:
    source, last = inputs[0], inputs[-1]
    found, has_positions = descriptor._heads_of(source.info.shape), len(inputs) != 3
    # In place of a tensor that is absent, the kernel gets another, which it leaves alone.
    tables = [source, source] if descriptor.base else inputs[1:3]
    is_shared = prod(last.info.shape if has_positions else last.info.shape[:-1]) == found.sequence
    heads_per_token, count = found.heads if len(source.info.shape) == 3 else 1, source.info.num_elements // 2
    geometry = *found[1:], heads_per_token, 0 if is_shared else found.sequence, tables[0].info.shape[0]
    settings = *geometry, has_positions, descriptor.interleaved
    if not descriptor.base and floats.suits(plan, handles := [source, *tables, *outputs]):
        with floats.standing_in(plan, handles) as buffers:
            heads = source.info.num_elements // found.head_size
            plan.launch("tuned/rotary_embedding", "turn_heads", heads, *buffers, last, *settings, group_size=1)
        return
    arguments = source, *tables, last, *outputs, count, *settings, descriptor.base
    plan.launch("rotary_embedding", "rotary_embedding", count, *arguments)
