// Arm NN's CpuRef backend behind armnn-py's C interface. It only translates. See docs/runtimes/armnn.md.
#include <armnn_py.h>

#include <armnn/ArmNN.hpp>
#include <armnn/BackendHelper.hpp>
#include <armnnUtils/FloatingPointConverter.hpp>
#include <map>
#include <string>
#include <vector>

ARMNN_PY_BACKEND("ArmNN");

namespace {

using namespace armnn;
using Converter = armnnUtils::FloatingPointConverter;

const BackendId cpuRef = Compute::CpuRef;

// Arm NN 20.08 numbers its types otherwise than later releases do, and has no Signed64.
const std::map<int32_t, DataType> dataTypes = {
    {ARMNN_PY_FLOAT16, DataType::Float16},   {ARMNN_PY_FLOAT32, DataType::Float32},
    {ARMNN_PY_BFLOAT16, DataType::BFloat16}, {ARMNN_PY_QASYMMU8, DataType::QAsymmU8},
    {ARMNN_PY_QASYMMS8, DataType::QAsymmS8}, {ARMNN_PY_QSYMMS8, DataType::QSymmS8},
    {ARMNN_PY_QSYMMS16, DataType::QSymmS16},
};

// INetwork cannot add these four layers, so this calls the functions that their workloads call.
const std::map<std::string, void (*)(void *, size_t, void *)> converters = {
    {"ConvertFp32ToFp16", [](void *x, size_t n, void *y) { Converter::ConvertFloat32To16((float *)x, n, y); }},
    {"ConvertFp16ToFp32", [](void *x, size_t n, void *y) { Converter::ConvertFloat16To32(x, n, (float *)y); }},
    {"ConvertFp32ToBf16", [](void *x, size_t n, void *y) { Converter::ConvertFloat32ToBFloat16((float *)x, n, y); }},
    {"ConvertBf16ToFp32", [](void *x, size_t n, void *y) { Converter::ConvertBFloat16ToFloat32(x, n, (float *)y); }},
};

IRuntime &runtime() {
    static IRuntimePtr shared = IRuntime::Create(IRuntime::CreationOptions());
    return *shared;
}

TensorInfo infoOf(const armnn_py_tensor &tensor) {
    const std::vector<unsigned> extents(tensor.shape, tensor.shape + tensor.rank);
    const auto shape = tensor.rank ? TensorShape(tensor.rank, extents.data()) : TensorShape(Dimensionality::Scalar);
    const DataType type = dataTypes.at(tensor.data_type);
    if (!tensor.scales) return TensorInfo(shape, type, tensor.scale, tensor.offset);
    const std::vector<float> scales(tensor.scales, tensor.scales + tensor.shape[tensor.quantization_dim]);
    return TensorInfo(shape, type, scales, tensor.quantization_dim);
}

Pooling2dDescriptor poolingOf(armnn_py_layer *layer) {
    const auto is = [&](const char *field, const char *member) { return armnn_py_enum_is(layer, field, member); };
    Pooling2dDescriptor pooling;
    pooling.m_PoolType = is("pool_type", "Max")  ? PoolingAlgorithm::Max
                         : is("pool_type", "L2") ? PoolingAlgorithm::L2
                                                 : PoolingAlgorithm::Average;
    pooling.m_PoolWidth = armnn_py_int(layer, "pool_width");
    pooling.m_PoolHeight = armnn_py_int(layer, "pool_height");
    pooling.m_StrideX = armnn_py_int(layer, "stride_x");
    pooling.m_StrideY = armnn_py_int(layer, "stride_y");
    pooling.m_PadLeft = armnn_py_int(layer, "pad_left");
    pooling.m_PadRight = armnn_py_int(layer, "pad_right");
    pooling.m_PadTop = armnn_py_int(layer, "pad_top");
    pooling.m_PadBottom = armnn_py_int(layer, "pad_bottom");
    if (is("output_shape_rounding", "Ceiling")) pooling.m_OutputShapeRounding = OutputShapeRounding::Ceiling;
    if (is("padding_method", "IgnoreValue")) pooling.m_PaddingMethod = PaddingMethod::IgnoreValue;
    if (is("data_layout", "NHWC")) pooling.m_DataLayout = DataLayout::NHWC;
    return pooling;
}

// Arm NN's own answer.
armnn_py_status supports(armnn_py_layer *layer) {
    if (converters.count(layer->type)) return ARMNN_PY_OK;
    const auto support = GetILayerSupportByBackendId(cpuRef);
    const auto input = [&] { return infoOf(layer->inputs[0]); };
    const auto output = [&] { return infoOf(layer->outputs[0]); };
    std::string reason;
    bool supported = false;
    if (armnn_py_layer_is(layer, "Pooling2d"))
        supported = support->IsPooling2dSupported(input(), output(), poolingOf(layer), reason);
    else if (armnn_py_layer_is(layer, "Quantize"))
        supported = support->IsQuantizeSupported(input(), output(), reason);
    else if (armnn_py_layer_is(layer, "Dequantize"))
        supported = support->IsDequantizeSupported(input(), output(), reason);
    else
        reason = std::string("this example does not offer ") + layer->type;
    return supported ? ARMNN_PY_OK : armnn_py_unsupported(layer, "%s", reason.substr(0, reason.find('\n')).c_str());
}

// Loads a network of this one layer, and keeps its id.
armnn_py_status prepare(armnn_py_layer *layer) {
    if (converters.count(layer->type)) return ARMNN_PY_OK;
    const INetworkPtr network = INetwork::Create();
    IConnectableLayer *input = network->AddInputLayer(0);
    IConnectableLayer *middle = armnn_py_layer_is(layer, "Pooling2d")  ? network->AddPooling2dLayer(poolingOf(layer))
                                : armnn_py_layer_is(layer, "Quantize") ? network->AddQuantizeLayer()
                                                                       : network->AddDequantizeLayer();
    input->GetOutputSlot(0).Connect(middle->GetInputSlot(0));
    input->GetOutputSlot(0).SetTensorInfo(infoOf(layer->inputs[0]));
    middle->GetOutputSlot(0).Connect(network->AddOutputLayer(0)->GetInputSlot(0));
    middle->GetOutputSlot(0).SetTensorInfo(infoOf(layer->outputs[0]));

    NetworkId id;
    std::string reason;
    if (runtime().LoadNetwork(id, Optimize(*network, {cpuRef}, runtime().GetDeviceSpec()), reason) != Status::Success)
        return armnn_py_error(layer, "%s", reason.c_str());
    layer->state = new NetworkId(id);
    return ARMNN_PY_OK;
}

armnn_py_status execute(armnn_py_layer *layer) {
    const armnn_py_tensor &input = layer->inputs[0], &output = layer->outputs[0];
    if (converters.count(layer->type)) {
        converters.at(layer->type)(input.data, input.num_elements, output.data);
        return ARMNN_PY_OK;
    }
    const Status status = runtime().EnqueueWorkload(*static_cast<NetworkId *>(layer->state),
                                                    {{0, ConstTensor(infoOf(input), input.data)}},
                                                    {{0, Tensor(infoOf(output), output.data)}});
    return status == Status::Success ? ARMNN_PY_OK : armnn_py_error(layer, "EnqueueWorkload failed");
}

armnn_py_status catching(armnn_py_status step(armnn_py_layer *), armnn_py_layer *layer) {
    try {
        return step(layer);
    } catch (const std::exception &error) {
        return armnn_py_error(layer, "%s", error.what());
    }
}

}  // namespace

armnn_py_status armnn_py_start(armnn_py_backend *backend) {
    backend->device = "Arm NN (interface " ARMNN_VERSION "), CpuRef";
    backend->reason = "Arm NN found no CpuRef backend: on Debian, install libarmnn-cpuref-backend22";
    // CpuRef is a plug-in, which the runtime loads.
    return runtime().GetDeviceSpec().GetSupportedBackends().count(cpuRef) ? ARMNN_PY_OK : ARMNN_PY_ERROR;
}

armnn_py_status armnn_py_supports(armnn_py_layer *layer) { return catching(supports, layer); }
armnn_py_status armnn_py_prepare(armnn_py_layer *layer) { return catching(prepare, layer); }
armnn_py_status armnn_py_execute(armnn_py_layer *layer) { return catching(execute, layer); }

void armnn_py_release(armnn_py_layer *layer) {
    if (const auto *id = static_cast<NetworkId *>(layer->state)) {
        runtime().UnloadNetwork(*id);
        delete id;
    }
}
