"""The summary says what the failing cases share. The verdicts are made up, so nothing runs."""

import json
import random
from dataclasses import replace
from functools import cache

from armnn_py.judging.measures import measures
from armnn_py.judging.record import CONTRACT, Record
from armnn_py.layer_tests import default_cases
from armnn_py.reports import as_html, as_json
from armnn_py.reports.grouping import group_failures
from armnn_py.reports.shard_part import ShardPart
from armnn_py.reports.summary import Summary
from armnn_py.running.run import Run


@cache
def described(layer):
    found = []
    for case in default_cases(layer, suite=1):
        record = Record("Toy", layer, case.name, "passed", command=case.name, device="board")
        record.describe(case)
        extents, settings = measures(case.descriptor, case.info)
        found.append((record, record.traits | extents | settings))
    return found


def verdicts(fails, *layers):
    pairs = (pair for layer in layers or ["FullyConnected"] for pair in described(layer))
    return [replace(record, outcome="mismatch" if fails(facts) else "passed") for record, facts in pairs]


def conditions(records):
    return [[rule.conditions for rule in group.rules] for group in group_failures(records)]


def on_a_fast_path(facts):
    return facts["input"] == "Float32" and facts["terms"] >= 16 and facts["columns"] % 8 != 0


def test_a_fast_path_is_named_first_with_its_smallest_case():
    records = verdicts(on_a_fast_path)
    failed = [record for record in records if record.failed]
    lines = Summary(records, [], "strict").lines()
    assert lines[0] == (
        f"Toy fails in all {len(failed)} cases of FullyConnected with Float32 input, columns not a multiple of 8 and "
        f"terms >= 16; the other {len(records) - len(failed)} pass"
    )
    assert f"  for example: {min(failed, key=lambda record: record.size).case}" in lines


def test_a_threshold_is_round_and_its_doubt_is_given():
    (group,) = group_failures(verdicts(lambda facts: facts["terms"] >= 1024))
    lengths = {facts["terms"] for _, facts in described("FullyConnected")}
    low, high = max(each for each in lengths if each < 1024), min(each for each in lengths if each >= 1024)
    assert group.rules[0].conditions == ["terms >= 1024"]
    assert group.rules[0].limits == [f"the limit on terms lies between {low} and {high}"]


def test_a_rule_that_is_not_exact_says_so():
    records = verdicts(lambda facts: facts["input"] == "Float16")
    failed = [record for record in records if record.failed]
    failed[7].outcome = "passed"
    (group,) = group_failures(records)
    assert str(group.rules[0]).startswith(f"fails in {len(failed) - 1} of the {len(failed)} cases of FullyConnected")


def test_two_bugs_in_one_layer_stay_apart():
    records = verdicts(lambda f: (f["input"] == "Float16" and f["rows"] > 1) or f["terms"] > 256)
    assert sorted(conditions(records)) == [[["Float16 input", "rows > 1"]], [["terms >= 256"]]]


def test_one_bug_in_two_layers_is_one():
    (group,) = group_failures(verdicts(lambda facts: facts["terms"] % 4 != 0, "FullyConnected", "BatchMatMul"))
    assert [rule.where for rule in group.rules] == ["of BatchMatMul and FullyConnected with terms not a multiple of 4"]


def test_a_crash_is_kept_apart_from_wrong_values():
    records = verdicts(lambda facts: facts["input"] == "Float16")
    for record in records:
        if record.traits["input"] == "BFloat16":
            record.fill_error(OverflowError("no room"))
    found = {group.cause: group.rules[0].conditions for group in group_failures(records)}
    assert found == {"OverflowError: no room": ["BFloat16 input"], "no diagnosis in common": ["Float16 input"]}


def test_the_example_of_a_crash_is_a_case_and_not_a_check_of_the_contract():
    records = [Record("Toy", CONTRACT, "Contract-Floor-reuse"), replace(described("Floor")[0][0])]
    for record in records:
        record.fill_error(RuntimeError("it broke"))
    (group,) = group_failures(records)
    assert group.records == records[::-1]


def test_a_run_that_was_stopped_does_not_say_that_every_case_was_declined():
    records = [Record("Toy", "Floor", "a", "unsupported", device="board")]
    caveats = [Summary(records, ["Toy"], "strict", stopped=stopped).caveats for stopped in (False, True)]
    assert caveats == [["Toy declined every case."], []]


def test_no_rule_is_made_of_chance():
    draw = random.Random(0)
    for count in (1, 2, 2, 4, 10, 30):
        records = verdicts(lambda facts: False)
        for record in draw.sample(records, count):
            record.outcome = "mismatch"
        assert conditions(records) == [[]]


def test_neither_the_order_nor_a_shard_changes_the_report():
    records = verdicts(on_a_fast_path)
    part = ShardPart(1, 1, "", [], "", "strict", {}, [], [], [], records)
    copies = list(ShardPart.from_json(json.loads(json.dumps(part.to_json()))).records)
    random.Random(0).shuffle(copies)
    report = as_json.render(summary := Summary(records, [], "strict"))
    assert as_json.render(Summary(copies, [], "strict")) == report
    (failure,) = json.loads(report)["backends"]["Toy"]["failures"]
    assert failure["shared"] == failure["rules"][0]["conditions"] != []
    assert "<h3>Toy fails in all " in as_html.render(summary)


def test_the_rule_becomes_a_known_failures_reason(tmp_path):
    Run(known_failures=tmp_path / "known.txt", update=True).conclude(verdicts(lambda facts: facts["terms"] >= 1024))
    reasons = {line.partition("  # ")[2] for line in (tmp_path / "known.txt").read_text().splitlines()[1:]}
    assert reasons == {"wrong in cases of FullyConnected with terms >= 1024"}
