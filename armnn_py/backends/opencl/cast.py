"""Cast and the four conversions."""

from math import inf

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import floats
from armnn_py.backends.opencl.tuned.gpu import mapping
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.layers.cast import CASTS, saturates

_PIECE = 8192


@launches(*CASTS)
def cast(plan: Plan, descriptor: Descriptor, inputs: Handles, outputs: Handles) -> None:
    (source,), (target,) = inputs, outputs
    source_type, target_type, count = source.info.data_type, target.info.data_type, source.info.num_elements
    narrows = source_type is DataType.Float32 and target_type in (DataType.Float16, DataType.BFloat16)
    widens = source_type.is_float and target_type is DataType.Float32 and not saturates(descriptor)
    if narrows and not saturates(descriptor) and plan.uses_tuned_kernels:
        arguments = source.buffer, target.buffer, target_type, count
        if plan.uses_cpu_kernels:
            pieces, lanes = -(-count // _PIECE), {"LANES": 16}
            plan.launch("tuned/narrowing", "narrow_pieces", pieces, *arguments, _PIECE, constants=lanes, group_size=1)
        else:  # more lanes would keep a GPU's neighbours from sharing their reads
            plan.launch("tuned/narrowing", "narrow", -(-count // 8), *arguments, constants={"LANES": 8})
    elif not (widens and floats.convert(plan, [source, target])):
        limit = float(target_type.limits[1]) if saturates(descriptor) else inf
        if not mapping.launch(plan, mapping.Formula.Cast, limit < inf, [View.of(source)], View.of(target), limit):
            plan.launch("cast", "cast", count, source.buffer, source_type, target.buffer, target_type, count, limit)
