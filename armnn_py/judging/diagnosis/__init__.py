"""Says what a wrong backend appears to do. Nothing here changes a verdict."""

from collections.abc import Sequence

from armnn_py.judging.case import Case
from armnn_py.judging.diagnosis import alternatives, graphs, habits, integer_steps, patterns, roundings
from armnn_py.judging.diagnosis.attention import AttentionHints
from armnn_py.judging.diagnosis.block_scales import BlockScaleHints
from armnn_py.judging.diagnosis.evidence import Evidence, Finding
from armnn_py.judging.diagnosis.hints import Hints
from armnn_py.judging.diagnosis.pooling import PoolingHints
from armnn_py.layers.attention import AttentionDescriptor
from armnn_py.layers.block_scales import is_scaled
from armnn_py.layers.pooling import PoolingDescriptor
from armnn_py.reference.float_mode import ieee_arithmetic


def hints_for(case: Case) -> Hints:
    if isinstance(case.descriptor, AttentionDescriptor):
        return AttentionHints(case)
    if is_scaled(case.descriptor):
        return BlockScaleHints(case)
    return PoolingHints(case) if isinstance(case.descriptor, PoolingDescriptor) else Hints(case)


@ieee_arithmetic()
def diagnose(evidence: Evidence, fits: Sequence[habits.Fit]) -> list[Finding]:
    hints = hints_for(evidence.case)
    found = list(patterns.never_written(evidence))
    if evidence.case._is_graph:
        found += graphs.of_graph(evidence)
        found += patterns.in_values(evidence, hints)
    elif not found:
        found += integer_steps.other_steps(evidence)
        found += alternatives.other_layers(evidence, hints)
        found += habits.findings_of(fits)
        found += integer_steps.undeclared_rules(evidence)
        found += roundings.other_roundings(evidence)
        found += patterns.in_values(evidence, hints)
    found += patterns.in_position(evidence, hints)
    return sorted(found, key=lambda finding: -finding.weight)


def inputs_behind_worst(evidence: Evidence) -> list[str]:
    return hints_for(evidence.case).inputs_behind(evidence.comparison.worst(1)[0])
