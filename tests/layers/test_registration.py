"""What `register_layer` takes and refuses, and the bounds that follow. All in this process."""

import pickle
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pytest
from hypothesis import find, given
from support import accepts

import armnn_py as ann
from armnn_py.core import layer_type
from armnn_py.layer_tests import default_cases, strategies
from armnn_py.layers import registered

F32, F16, U8, S64 = (ann.DataType(each) for each in ("Float32", "Float16", "QAsymmU8", "Signed64"))


@pytest.fixture(autouse=True)
def forget_it():
    yield
    if name := layer_type._members.pop("mine", None):
        del registered[name], ann.LayerType.Mine


class Mode(StrEnum):
    Soft = "Soft"
    Hard = "Hard"


def descriptor_class(*types, base=ann.Descriptor, **members):
    annotations = {name: type(value) for name, value in members.items() if not callable(value)}
    body = {"input_types": types or (F32,), "keeps_type": True, "__annotations__": annotations, **members}
    return dataclass(frozen=True, kw_only=True)(type("MineDescriptor", (base,), body))


def backend(kernel):
    """It computes in float32."""

    class Backend(ann.ArrayWorkloadFactory):
        def run(self, descriptor, inputs, info):
            (target,), pairs = info.output_infos, zip(inputs, info.input_infos, strict=True)
            with np.errstate(all="ignore"):
                real = kernel(descriptor, *((x.astype("f4") - i.offset) * np.float32(i.scale) for x, i in pairs))
                if target.data_type.is_quantized:
                    steps = (real / np.float32(target.scale)).astype(float)
                    real = np.clip(np.trunc(steps + np.copysign(0.5, steps)) + target.offset, *target.data_type.limits)
                return [np.asarray(real).astype(target.data_type.dtype)]

    return Backend()


def failures(kernel):
    return [case for case in default_cases("Mine") if not ann.run_case(backend(kernel), case).passed]


def softmax(d, x):
    powers = np.exp(x - x.max(d.axis, keepdims=True))
    return powers / powers.sum(d.axis, keepdims=True)


def rms_norm(d, x, weight):
    return x / np.sqrt(np.mean(np.square(x), -1, keepdims=True) + d.eps) * weight


def product_shape(self, shapes):
    return ((shapes[0][0], shapes[1][0]),)


def gate(d, x):
    return np.where(x > 1, x, np.tanh(x)) if d.mode is Mode.Soft else np.clip(x, -1, 2)[..., ::-1]


# Each has its members, its shapes, a formula that also runs on plain arrays, and wrong kernels.
LAYERS = {
    "softmax": (
        {"axis": -1},
        [(4, 6, 19)],
        softmax,
        [lambda d, x: softmax(replace(d, axis=-1), x), lambda d, x: np.exp(x) / np.exp(x).sum(d.axis, keepdims=True)],
    ),
    "rms_norm": (
        {"eps": 1e-5},
        [(5, 48), (48,)],
        rms_norm,
        [lambda d, *inputs: rms_norm(replace(d, eps=1e-5), *inputs), lambda d, x, w: rms_norm(d, x, w[::-1])],
    ),
    "product": (
        {"infer_output_shapes": product_shape},
        [(7, 40), (9, 40)],
        lambda d, x, y: x @ y.transpose(),
        [lambda d, x, y: x[:, : x.shape[1] // 8 * 8] @ y.T[: x.shape[1] // 8 * 8]],
    ),
    "gate": ({"mode": Mode.Soft}, [(3, 21)], gate, [lambda d, x: gate(replace(d, mode=Mode.Soft), x)]),
    "compressor": (
        {},
        [(3, 21)],
        lambda d, x: np.sign(x) * np.log1p(abs(x)) * np.reciprocal(2 + np.cos(np.expm1(-abs(x)))),
        [lambda d, x: np.sign(x) * np.log(1 + abs(x)) / (2 + np.cos(np.expm1(-abs(x))))],
    ),
    "sawtooth": (
        {},
        [(3, 21)],
        lambda d, x: x % 1.5 + np.fmod(x, 0.75) + np.rint(x) * (np.ceil(x) - np.floor(x)),
        [lambda d, x: np.fmod(x, 1.5) + np.fmod(x, 0.75) + np.rint(x) * (np.ceil(x) - np.floor(x))],
    ),
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_formula_passes_its_float32_kernel_and_fails_wrong_ones(name):
    members, shapes, formula, wrong_kernels = LAYERS[name]
    ann.register_layer("Mine", descriptor_class(F32, F16, U8, **members), formula=formula, shapes=[shapes])
    assert failures(formula) == []
    assert all(map(failures, [*wrong_kernels, lambda *arguments: formula(*arguments) * np.float32(1.0001)]))
    assert len(failures(lambda *arguments: np.zeros_like(formula(*arguments)))) >= 0.9 * len(default_cases("Mine"))

    @given(strategies.cases("Mine"))
    def passes(case):
        ann.run_case(backend(formula), case).assert_passed()

    passes()


def test_the_cases_vary_extents_fields_and_data():
    kind = descriptor_class(gain=1.0, steps=2, mode=Mode.Soft, is_on=False)
    ann.register_layer("Mine", kind, formula=lambda d, x, y: x + y, shapes=[[(3, 37), (37,)]])
    cases = default_cases("mine")
    assert len({case.info.input_infos[0].shape for case in cases}) > 10
    assert all(case.info.input_infos[0].shape[1:] == case.info.input_infos[1].shape for case in cases)
    assert [len({vars(case.descriptor)[name] for case in cases}) for name in vars(kind())] == [4, 3, 2, 2]
    assert kind() in [case.descriptor for case in cases]
    values = np.concatenate([case.inputs[0].ravel() for case in cases])
    assert all(test.any() for test in (np.isnan(values), np.isinf(values), (values > 0) & (values < 1e-38)))
    assert default_cases("Mine", suite=1) == []


def test_what_the_descriptor_refuses_is_not_tried():
    def even_only(self, shapes):
        if shapes[0][-1] % 2 or self.halves != 2:
            raise ann.InvalidArgumentError("it must be even")
        return (shapes[0],)

    kind = descriptor_class(halves=2, gain=1.0, infer_output_shapes=even_only)
    ann.register_layer("Mine", kind, formula=lambda d, x: x.reshape(-1, 2).reshape(x.shape), shapes=[[(3, 8)]])
    assert failures(lambda d, x: x) == []
    assert len({case.descriptor.gain for case in default_cases("Mine")}) > 2


def one_case(kind, values, data_type=F32):
    info = ann.TensorInfo(np.shape(values), data_type)
    return ann.Case("one", kind(), ann.WorkloadInfo([info], [info]), [np.array(values, data_type.dtype)])


def test_either_branch_passes_only_where_rounding_can_tip_the_comparison():
    kind = descriptor_class()
    case = one_case(kind, [3, 3.001])
    ann.register_layer("Mine", kind, formula=lambda d, x: np.where(x / 3 > 1, x, -1), cases=[case])
    assert [accepts(case, each) for each in ([-1, 3.001], [3, 3.001], [-1, -1])] == [True, True, False]


def test_types_may_be_names_and_both_branches_numbers():
    kind = descriptor_class("float32")
    case = one_case(kind, [-2, 5])
    ann.register_layer("Mine", kind, formula=lambda d, x: np.where(x < 0, -1, 1), cases=[case])
    assert (accepts(case, [-1, 1]), accepts(case, [1, 1])) == (True, False)


def test_a_formula_may_have_many_steps():
    kind = descriptor_class()
    ann.register_layer("Mine", kind, formula=lambda d, x: sum([x] * 1000), cases=[case := one_case(kind, [2])])
    assert (accepts(case, [2000]), accepts(case, [2000.001])) == (True, False)


def test_nan_in_a_maximum_follows_the_convention():
    kind = descriptor_class()
    case = one_case(kind, [np.nan])
    ann.register_layer("Mine", kind, formula=lambda d, x: np.maximum(x, 2), cases=[case])
    passing = {rule: [accepts(case, [each], nan_in_max=rule) for each in (np.nan, 2)] for rule in ann.NanInMax}
    assert passing == {"Either": [True, True], "Propagate": [True, False], "Ignore": [False, True]}


def test_the_long_form_holds_floats_and_integers_to_its_bound():
    kind = descriptor_class(F32, S64)
    floats, integers = one_case(kind, [1, 2, 3]), replace(one_case(kind, [2**63 - 1, 2**53 + 1], S64), name="Mine-two")
    ann.register_layer("Mine", kind, reference=lambda d, x: (x, 1.5), cases=iter([floats, integers]))
    assert [case.name for case in default_cases("Mine")] == ["Mine-one", "Mine-two"]
    assert (accepts(floats, [2.5, 0.5, 3]), accepts(floats, [2.5001, 2, 3])) == (True, False)
    assert (accepts(integers, [2**63 - 2, 2**53 + 2]), accepts(integers, [2**63 - 1, 2**53 + 3])) == (True, False)
    find(strategies.cases("Mine", input_type=F32), lambda case: case.inputs[0].tolist() == [3, 1, 2])


@pytest.mark.parametrize(
    ("how", "complaint"),
    [
        ({"formula": lambda d, x: np.tan(x)}, "formula failed.* no np.tan"),
        ({"formula": lambda d, x: x if x > 0 else -x}, "for np.where alone"),
        ({"formula": lambda d, x: np.asarray(x)}, "no plain arrays"),
        ({"formula": lambda d, x: x.sum()}, r"the shape \(\), and infer_output_shapes \(2,\)"),
        ({"formula": lambda d, x: [x, x]}, "gave 2 outputs"),
        ({"formula": lambda d, x: d.typo}, "formula failed.*AttributeError"),
        ({"reference": lambda d, x: x}, r"must return \(value, bound\)"),
        ({"reference": lambda d, x: (x, -1)}, "negative or NaN"),
    ],
)
def test_a_fault_of_the_layer_is_not_the_backends(how, complaint):
    kind = descriptor_class()
    ann.register_layer("Mine", kind, cases=[case := one_case(kind, [1, 2])], **how)
    with pytest.raises(ann.InvalidArgumentError, match=f"^Mine's .*{complaint}"):
        accepts(case, [1, 2])


class Undecorated(ann.Descriptor):
    gain: float = 1.0


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"name": "my-layer"}, "starts with a capital"),
        ({"name": "SOFTMAX"}, "taken by armnn_py.layers.softmax"),
        ({"descriptor_class": dict}, "not a subclass of Descriptor"),
        ({"descriptor_class": ann.SoftmaxDescriptor}, "a descriptor of Softmax already"),
        ({"descriptor_class": descriptor_class(base=ann.SoftmaxDescriptor)}, "a descriptor of Softmax already"),
        ({"descriptor_class": Undecorated}, "needs @dataclass"),
        ({"descriptor_class": descriptor_class(table=b"")}, "the field table must be"),
        ({"descriptor_class": descriptor_class(S64)}, "and not Signed64"),
        ({"reference": print}, "one function"),
        ({"shapes": []}, "give `shapes`, `cases` or both"),
        ({"shapes": [(3, 37)]}, "one shape for each input"),
        ({"shapes": [[(3,), (4,)]]}, "do not broadcast"),
        ({"cases": default_cases("Floor")[:1]}, "is not a MineDescriptor"),
    ],
)
def test_what_cannot_be_registered(changes, complaint):
    arguments = {"name": "Mine", "descriptor_class": descriptor_class(), "formula": abs, "shapes": [[(3,)]]}
    with pytest.raises(ann.InvalidArgumentError, match=complaint):
        ann.register_layer(**arguments | changes)
    assert "Mine" not in ann.LayerType


def test_layer_type_reads_like_an_enumeration():
    ann.register_layer("Mine", descriptor_class(), formula=lambda d, x: x, shapes=[[(3,)]])
    for name in ("Softmax", "Mine", "Merge"):
        member = getattr(ann.LayerType, name)
        assert member is ann.LayerType(name.lower()) is ann.LayerType[name] is pickle.loads(pickle.dumps(member))
        assert (member, member.name, member.value, repr(member)) == (name, name, name, f"LayerType.{name}")
        assert member in ann.LayerType
    assert list(ann.LayerType) == sorted(ann.LayerType.__members__)
    assert not hasattr(ann.LayerType, "SOFTMAX")
