"""How the suite grows without blaming a backend for what it cannot know.

A field, enum member, type or combination of types that comes to a released layer belongs to a feature, and only a
backend that declares the feature is offered it. A case that is new, but in an old form, belongs to a suite version.
"""

from collections.abc import Collection

from armnn_py.core.data_types import DataType
from armnn_py.core.errors import InvalidArgumentError

TYPE_FEATURES = frozenset(each.format.feature for each in DataType) - {""}
ALL_FEATURES = TYPE_FEATURES | {
    "BlockScales",
    "FusedClamp",
    "GroupedConvolution",
    "Int16x8",
    "OnnxElementwise",
    "OnnxReductions",
    "Signed64Bias",
    "Signed64Indices",
    "Signed64Reductions",
}
LATEST_SUITE = 2


def feature_names(declared: object) -> frozenset[str]:
    """Anything else counts as none, since a backend from before features may use the name for its own purpose."""
    names = [declared] if isinstance(declared, str) else declared if isinstance(declared, Collection) else ()
    return frozenset(name for name in names if isinstance(name, str))


def lacking(needed: Collection[str], declared: object) -> list[str]:
    return sorted(set(needed) - feature_names(declared)) if needed else []


def why_not_offered(lacked: Collection[str]) -> str:
    return f"the backend does not declare the feature {' or '.join(lacked)}"


def checked_suite(suite: int | None) -> int:
    if suite is not None and suite not in range(1, LATEST_SUITE + 1):
        raise InvalidArgumentError(f"the suite's version must be from 1 to {LATEST_SUITE}, not {suite!r:.40}")
    return suite or LATEST_SUITE
