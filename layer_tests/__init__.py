"""What ships to backend authors: ArmNN's named tests, the default cases, and the pytest suites that run them.

Each named test is here under its snake_case name, such as `simple_max_pooling3d_uint8_test`.
"""

from armnn_py.layer_tests.catalogue import default_cases
from armnn_py.layer_tests.named.cast import *
from armnn_py.layer_tests.named.pooling3d import *

__all__ = ["default_cases"]
__all__ += [name for name in dir() if name.endswith("_test")]
