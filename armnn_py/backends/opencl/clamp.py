"""A fused clamp, as a pass after the layer's own kernels, so that none of those can leave it out."""

from armnn_py.backends.opencl.plan import Plan
from armnn_py.backends.opencl.tuned import elementwise as tuned
from armnn_py.core.data_types import DataType
from armnn_py.core.handles import TensorHandle


def clamp(plan: Plan, target: TensorHandle, low: float, high: float) -> None:
    has_vectors = plan.uses_cpu_kernels and target.info.data_type is DataType.Float32
    if not (has_vectors and tuned.launch_activation(plan, "BoundedReLu", high, low, target, target)):
        plan.launch("clamp", "clamp_stored", target.info.num_elements, target, target.info.num_elements, low, high)
