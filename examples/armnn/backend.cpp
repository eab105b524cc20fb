// Arm NN's CpuRef backend behind armnn-py's C interface. It only translates. See docs/runtimes/armnn.md.
#include <armnn_py.h>

#include <armnn/ArmNN.hpp>
#include <armnnUtils/FloatingPointConverter.hpp>
#include <map>
#include <string>
#include <vector>

ARMNN_PY_BACKEND("ArmNN");

namespace {

using namespace armnn;
using Converter = armnnUtils::FloatingPointConverter;
using Tensors = std::vector<ConstTensor>;

const BackendId cpuRef = Compute::CpuRef;

// Arm NN 20.08 numbers its types otherwise than later releases do, and has no Signed64.
const std::map<int32_t, DataType> dataTypes = {
    {ARMNN_PY_FLOAT16, DataType::Float16},   {ARMNN_PY_FLOAT32, DataType::Float32},
    {ARMNN_PY_BFLOAT16, DataType::BFloat16}, {ARMNN_PY_QASYMMU8, DataType::QAsymmU8},
    {ARMNN_PY_QASYMMS8, DataType::QAsymmS8}, {ARMNN_PY_QSYMMS8, DataType::QSymmS8},
    {ARMNN_PY_QSYMMS16, DataType::QSymmS16}, {ARMNN_PY_SIGNED32, DataType::Signed32},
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

template <class Descriptor>
Descriptor partsOf(armnn_py_layer *layer) {
    Descriptor cell;
    cell.m_CifgEnabled = armnn_py_bool(layer, "cifg_enabled");
    cell.m_PeepholeEnabled = armnn_py_bool(layer, "peephole_enabled");
    cell.m_ProjectionEnabled = armnn_py_bool(layer, "projection_enabled");
    cell.m_LayerNormEnabled = armnn_py_bool(layer, "layer_norm_enabled");
    return cell;
}

// The inputs after the two states are the fields of LstmInputParams that the flags call for, in order.
LstmInputParams weightsOf(armnn_py_layer *layer, const Tensors &inputs) {
    const auto cell = partsOf<LstmDescriptor>(layer);
    const bool gate = !cell.m_CifgEnabled, peephole = cell.m_PeepholeEnabled, norm = cell.m_LayerNormEnabled;
    size_t index = 3;
    const auto next = [&](bool present = true) { return present ? &inputs.at(index++) : nullptr; };
    LstmInputParams w;
    w.m_InputToInputWeights = next(gate), w.m_InputToForgetWeights = next();
    w.m_InputToCellWeights = next(), w.m_InputToOutputWeights = next();
    w.m_RecurrentToInputWeights = next(gate), w.m_RecurrentToForgetWeights = next();
    w.m_RecurrentToCellWeights = next(), w.m_RecurrentToOutputWeights = next();
    w.m_CellToInputWeights = next(peephole && gate);
    w.m_CellToForgetWeights = next(peephole), w.m_CellToOutputWeights = next(peephole);
    w.m_InputGateBias = next(gate), w.m_ForgetGateBias = next(), w.m_CellBias = next(), w.m_OutputGateBias = next();
    w.m_ProjectionWeights = next(cell.m_ProjectionEnabled), w.m_ProjectionBias = next(cell.m_ProjectionEnabled);
    w.m_InputLayerNormWeights = next(norm && gate), w.m_ForgetLayerNormWeights = next(norm);
    w.m_CellLayerNormWeights = next(norm), w.m_OutputLayerNormWeights = next(norm);
    return w;
}

IConnectableLayer *addLstm(INetwork &network, armnn_py_layer *layer, const Tensors &inputs) {
    auto cell = partsOf<LstmDescriptor>(layer);
    cell.m_ActivationFunc = armnn_py_int(layer, "activation_func");
    cell.m_ClippingThresCell = armnn_py_float(layer, "clipping_thres_cell");
    cell.m_ClippingThresProj = armnn_py_float(layer, "clipping_thres_proj");
    return network.AddLstmLayer(cell, weightsOf(layer, inputs));
}

IConnectableLayer *addQLstm(INetwork &network, armnn_py_layer *layer, const Tensors &inputs) {
    auto cell = partsOf<QLstmDescriptor>(layer);
    cell.m_CellClip = armnn_py_float(layer, "cell_clip");
    cell.m_ProjectionClip = armnn_py_float(layer, "projection_clip");
    cell.m_InputIntermediateScale = armnn_py_float(layer, "input_intermediate_scale");
    cell.m_ForgetIntermediateScale = armnn_py_float(layer, "forget_intermediate_scale");
    cell.m_CellIntermediateScale = armnn_py_float(layer, "cell_intermediate_scale");
    cell.m_OutputIntermediateScale = armnn_py_float(layer, "output_intermediate_scale");
    cell.m_HiddenStateScale = armnn_py_float(layer, "hidden_state_scale");
    cell.m_HiddenStateZeroPoint = armnn_py_int(layer, "hidden_state_zero_point");
    return network.AddQLstmLayer(cell, weightsOf(layer, inputs));
}

IConnectableLayer *addDetection(INetwork &network, armnn_py_layer *layer, const Tensors &inputs) {
    DetectionPostProcessDescriptor detection;
    detection.m_MaxDetections = armnn_py_int(layer, "max_detections");
    detection.m_MaxClassesPerDetection = armnn_py_int(layer, "max_classes_per_detection");
    detection.m_DetectionsPerClass = armnn_py_int(layer, "detections_per_class");
    detection.m_NmsScoreThreshold = armnn_py_float(layer, "nms_score_threshold");
    detection.m_NmsIouThreshold = armnn_py_float(layer, "nms_iou_threshold");
    detection.m_NumClasses = armnn_py_int(layer, "num_classes");
    detection.m_UseRegularNms = armnn_py_bool(layer, "use_regular_nms");
    detection.m_ScaleX = armnn_py_float(layer, "scale_x");
    detection.m_ScaleY = armnn_py_float(layer, "scale_y");
    detection.m_ScaleW = armnn_py_float(layer, "scale_w");
    detection.m_ScaleH = armnn_py_float(layer, "scale_h");
    return network.AddDetectionPostProcessLayer(detection, inputs.at(2));
}

const std::map<std::string, IConnectableLayer *(*)(INetwork &, armnn_py_layer *, const Tensors &)> adders = {
    {"Pooling2d", [](auto &network, auto *layer, auto &) { return network.AddPooling2dLayer(poolingOf(layer)); }},
    {"Quantize", [](auto &network, auto *, auto &) { return network.AddQuantizeLayer(); }},
    {"Dequantize", [](auto &network, auto *, auto &) { return network.AddDequantizeLayer(); }},
    {"Lstm", addLstm},
    {"QLstm", addQLstm},
    {"DetectionPostProcess", addDetection},
};

// A network of this one layer, and how many of the inputs it is fed. It keeps copies of the others, as constants.
std::pair<INetworkPtr, unsigned> networkOf(armnn_py_layer *layer, const Tensors &inputs) {
    INetworkPtr network = INetwork::Create();
    IConnectableLayer *middle = adders.at(layer->type)(*network, layer, inputs);
    for (unsigned i = 0; i < middle->GetNumInputSlots(); i++) {
        IOutputSlot &source = network->AddInputLayer(i)->GetOutputSlot(0);
        source.Connect(middle->GetInputSlot(i));
        source.SetTensorInfo(inputs.at(i).GetInfo());
    }
    for (int i = 0; i < layer->num_outputs; i++) {
        middle->GetOutputSlot(i).Connect(network->AddOutputLayer(i)->GetInputSlot(0));
        middle->GetOutputSlot(i).SetTensorInfo(infoOf(layer->outputs[i]));
    }
    return {std::move(network), middle->GetNumInputSlots()};
}

// Arm NN's own answer, which Optimize() asks for. The constants are not known yet, so zeros stand in for them.
armnn_py_status supports(armnn_py_layer *layer) {
    if (converters.count(layer->type)) return ARMNN_PY_OK;
    if (!adders.count(layer->type)) return armnn_py_unsupported(layer, "this example does not offer %s", layer->type);
    std::vector<std::vector<char>> zeros;
    Tensors inputs;
    for (int i = 0; i < layer->num_inputs; i++) {
        const TensorInfo info = infoOf(layer->inputs[i]);
        inputs.emplace_back(info, zeros.emplace_back(info.GetNumBytes()).data());
    }
    std::vector<std::string> messages;
    const auto optimized = Optimize(*networkOf(layer, inputs).first, {cpuRef}, runtime().GetDeviceSpec(), {}, messages);
    if (messages.empty()) return ARMNN_PY_OK;
    return armnn_py_unsupported(layer, "%s", messages[0].substr(0, messages[0].find('\n')).c_str());
}

// Arm NN wants the constants when it loads a network, and they arrive only now. So each execution loads one.
armnn_py_status execute(armnn_py_layer *layer) {
    if (converters.count(layer->type)) {
        converters.at(layer->type)(layer->inputs[0].data, layer->inputs[0].num_elements, layer->outputs[0].data);
        return ARMNN_PY_OK;
    }
    Tensors inputs;
    for (int i = 0; i < layer->num_inputs; i++) inputs.emplace_back(infoOf(layer->inputs[i]), layer->inputs[i].data);
    const auto [network, fed] = networkOf(layer, inputs);
    InputTensors from;
    OutputTensors to;
    for (unsigned i = 0; i < fed; i++) from.emplace_back(i, inputs[i]);
    for (int i = 0; i < layer->num_outputs; i++)
        to.emplace_back(i, Tensor(infoOf(layer->outputs[i]), layer->outputs[i].data));

    NetworkId id;
    std::string reason;
    if (runtime().LoadNetwork(id, Optimize(*network, {cpuRef}, runtime().GetDeviceSpec()), reason) != Status::Success)
        return armnn_py_error(layer, "%s", reason.c_str());
    const Status status = runtime().EnqueueWorkload(id, from, to);
    runtime().UnloadNetwork(id);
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
    // Lstm keeps its sums in its scratch buffer, which has the layer's type.
    static const armnn_py_convention narrowSums = {"accumulator", "BFloat16", "Lstm", "BFloat16"};
    backend->conventions = &narrowSums;
    backend->num_conventions = 1;
    backend->reason = "Arm NN found no CpuRef backend: on Debian, install libarmnn-cpuref-backend22";
    // CpuRef is a plug-in, which the runtime loads.
    return runtime().GetDeviceSpec().GetSupportedBackends().count(cpuRef) ? ARMNN_PY_OK : ARMNN_PY_ERROR;
}

armnn_py_status armnn_py_supports(armnn_py_layer *layer) { return catching(supports, layer); }
armnn_py_status armnn_py_execute(armnn_py_layer *layer) { return catching(execute, layer); }
