"""The low-bit types in case files, in exports, and in the results of a board."""

import numpy as np
import pytest
from support import make_case
from toy_converters import cli

import armnn_py as ann
from armnn_py.core.data_types import LOW_BIT_TYPES, bits_of
from armnn_py.files.export import export_cases
from armnn_py.files.stored_values import array_from_bits, array_from_data
from armnn_py.layer_tests.data.hard_values import every_value

CAST = ann.CastDescriptor()


@pytest.mark.parametrize("data_type", LOW_BIT_TYPES)
def test_every_code_is_kept_and_npy_has_one_a_byte(data_type, tmp_path):
    codes = every_value(data_type)
    real = codes.astype(np.float32)
    for index, values in enumerate([codes[1:], codes[np.isfinite(real) & (real != 0)]]):  # as bits, and as data
        ann.save_cases(saved := tmp_path / "saved.json", [case := make_case(CAST, values, data_type)])
        export_cases(folder := tmp_path / str(index), [case], ann.Conventions(), inline_limit=0)
        for path in (saved, folder / "example.json"):
            (loaded,) = ann.load_cases(path)
            assert (loaded.info, loaded.inputs[0].tobytes()) == (case.info, values.tobytes())
        np.testing.assert_array_equal(np.load(folder / "example.input0.npy"), bits_of(values), strict=True)


@pytest.mark.parametrize(
    ("read", "data_type", "value", "complaint"),
    [
        (array_from_data, "Float8E5M2", 61440, "too large"),
        (array_from_data, "Float8E4M3FN", 465, "too large"),
        (array_from_data, "Float8E4M3FN", "inf", "too large"),
        (array_from_data, "Float4E2M1", 7, "too large"),
        (array_from_data, "Float4E2M1", "nan", "does not have"),
        (array_from_data, "Float8E8M0", 0, "only positive"),
        (array_from_data, "QSymmS4", 8, "from -8 to 7"),
        (array_from_bits, "Float4E2M1", 16, "from 0 to 15"),
        (array_from_bits, "Float6E3M2", 64, "from 0 to 63"),
    ],
)
def test_case_files_refuse_what_the_type_lacks(read, data_type, value, complaint):
    with pytest.raises(ann.InvalidArgumentError, match=complaint):
        read([value], ann.TensorInfo((1,), data_type))


def verifier(tmp_path, values, target):
    """Exports one Cast, and gives a function that judges a board's output for it."""
    export_cases(tmp_path / "frozen", [make_case(CAST, values, "Float32", target)], ann.Conventions(), inline_limit=0)

    def verify(suffix, content):
        path = tmp_path / f"example.output0.{suffix}"
        np.save(path, np.uint8(content)) if suffix == "npy" else path.write_bytes(bytes(content))
        result = cli("verify", tmp_path / "frozen", tmp_path)
        path.unlink()
        return result

    return verify


@pytest.mark.parametrize(
    ("target", "values", "codes", "packed"),
    [
        ("QSymmS4", [1, -2, 3], [1, 14, 3], [0xE1, 0x03]),
        ("QAsymmU4", [[1, 2, 3], [4, 5, 6], [7, 8, 9]], range(1, 10), [0x21, 0x43, 0x65, 0x87, 0x09]),
        ("Float4E2M1", [-6], [15], [0x0F]),
        ("Float6E2M3", [0.125, 0.25, 0.375, 0.5, -7.5], [1, 2, 3, 4, 63], [0x81, 0x30, 0x10, 0x3F]),
        ("Float6E3M2", [-28, 0.0625, 1], [63, 1, 12], [0x7F, 0xC0, 0x00]),
    ],
)
def test_a_raw_result_is_packed_at_odd_lengths(tmp_path, target, values, codes, packed):
    verify, (*whole, last) = verifier(tmp_path, values, target), packed
    assert verify("npy", codes).exit_code == 0
    assert verify("bin", packed).exit_code == 0
    assert verify("bin", [*whole, last | 0xC0]).exit_code == 0  # spare bits
    assert "1 mismatch" in verify("bin", [*whole, last ^ 1]).output
    assert "too short" in verify("bin", whole).output
    assert "too long" in verify("bin", [*packed, 0]).output


def test_a_byte_of_npy_holds_nothing_but_its_code(tmp_path):
    result = verifier(tmp_path, [1, -2, 3], "QSymmS4")("npy", [1, 0xFE, 3])
    assert result.exit_code == 1
    assert "has the byte 254, but each must be one 4-bit element" in result.output
