"""A backend written for the first release is given nothing new for the ONNX operators that were imported then."""

from first_release import FirstRelease, additions_in
from onnx_forms import TRANSLATED

from armnn_py.models.forms import in_later_forms

OPERATORS = frozenset(
    """
    Abs Add And ArgMax ArgMin AveragePool BatchNormalization Cast CastLike Ceil Clip Concat Constant ConstantOfShape
    Conv ConvTranspose Cos DepthToSpace DequantizeLinear Div Dropout Elu Equal Exp Expand Flatten Floor Gather
    GatherND Gelu Gemm GlobalAveragePool GlobalLpPool GlobalMaxPool Greater GreaterOrEqual GroupNormalization
    HardSigmoid HardSwish Identity InstanceNormalization LRN LayerNormalization LeakyRelu Less LessOrEqual Log
    LogSoftmax LpPool MatMul Max MaxPool Mean Min Mish Mod Mul Neg Not Or PRelu Pad Pow QuantizeLinear Range
    Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare
    Relu Reshape Resize Round Selu Shape Sigmoid Sin Size Slice Softmax Softplus Softsign SpaceToDepth Split Sqrt
    Squeeze Sub Sum Swish Tanh Tile Transpose Trilu Unsqueeze Upsample Where Xor
    """.split()  # noqa: SIM905
)


def test_only_forms_that_were_refused_need_more(tmp_path):
    backend, needs = FirstRelease(), {}
    for model in TRANSLATED:
        if OPERATORS.issuperset(kinds := [node.op_type for node in model.proto.graph.node]):
            for addition in additions_in(in_later_forms(model.load(tmp_path), backend)):
                needs.setdefault(addition, set()).add(kinds[-1])
    assert needs == {  # that release took the first three only of constants, and no reduction of booleans or int64
        "OnnxElementwise": {"Cos", "Mod", "Round"},
        "OnnxReductions": {"ReduceMax", "ReduceMin"},
        "Signed64Reductions": {"ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum"},
    }
