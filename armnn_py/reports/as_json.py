"""The JSON report. Its format is frozen: a field may be added, but none may go or change its meaning."""

import json
from typing import Any

from armnn_py.judging.record import Outcome
from armnn_py.reports.advice import where_calls
from armnn_py.reports.grouping import Group
from armnn_py.reports.summary import BackendSummary, Summary

FORMAT = 1
_BEST_FIRST = ("passed", "unavailable", "unsupported", "known", "regressed", "mismatch", "error")


def render(summary: Summary, watched: dict[str, Any] | None = None) -> str:
    """Sorted, with a line for each case and no time or duration, so that equal runs give equal files."""
    document = {
        "format": FORMAT,
        "succeeded": summary.succeeded,
        "objections": summary.objections,
        "caveats": summary.caveats,
        "selection": summary.selection,
        "tolerance": summary.tolerance,
        "versions": summary.versions,
        "backends": {backend.id: _backend(backend, summary) for backend in summary.backends},
        **summary.facts,
    }
    if watched:
        document["watched"] = watched
    if summary.shard_part:
        document["shard"] = summary.shard_part.to_json()
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _backend(backend: BackendSummary, summary: Summary) -> dict[str, Any]:
    layers: dict[str, dict[str, str]] = {}
    not_run: dict[str, list[str]] = {}  # apart, since a released reader refuses an outcome that it does not know
    for record in sorted(backend.not_run, key=lambda each: each.layer):
        not_run.setdefault(record.layer, []).append(record.case)
    ran = (record for record in backend.records if record.outcome != Outcome.not_run)
    # Case files may use one name twice. The worse outcome then comes last, and stays.
    for record in sorted(ran, key=lambda each: (each.layer, each.case, _BEST_FIRST.index(each.outcome))):
        layers.setdefault(record.layer, {})[record.case] = record.outcome
    return {
        "device": backend.device,
        "conventions": backend.conventions,
        "counts": {outcome: backend.counts[outcome] for outcome in Outcome},
        "failures": [_group(group) for group in summary.groups if group.backend == backend.id],
        "known_failures": [_group(group) for group in summary.known_groups if group.backend == backend.id],
        "known_reasons": dict(sorted(backend.known_reasons.items())),
        "unchecked_reasons": dict(sorted(backend.unchecked_reasons.items())),
        "cases": layers,
        "devices": dict(backend.devices),
        "advice": where_calls(backend.advised),
        "without_rule": dict(sorted(backend.without_rule.items())),
        "not_run": not_run,
    }


def _group(group: Group) -> dict[str, Any]:
    example = group.records[0]
    return {
        "cause": group.cause,
        "shared": group.rules[0].conditions if group.rules else [],
        "example": {"case": example.case, "command": example.command, "message": example.message.splitlines()},
        "cases": sorted(record.case for record in group.records),
        "devices": group.devices,
        "rules": [{"text": str(rule), **vars(rule)} for rule in group.rules],
    }
