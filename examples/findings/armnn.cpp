// The bugs of docs/runtimes/armnn.md, with Arm NN 20.08 alone: make -C examples/armnn findings
#include <sys/wait.h>
#include <unistd.h>

#include <armnn/ArmNN.hpp>
#include <armnnUtils/FloatingPointConverter.hpp>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <vector>

using namespace armnn;
using Converter = armnnUtils::FloatingPointConverter;
using Floats = std::vector<float>;
using Bytes = std::vector<int8_t>;
using AddLayer = std::function<IConnectableLayer *(INetwork &)>;

// One layer on CpuRef, and one of its outputs. Optimize() throws if Arm NN calls it unsupported.
template <class Out>
std::vector<Out> run(AddLayer add, std::vector<ConstTensor> from, std::vector<TensorInfo> to, int wanted) {
    IRuntimePtr runtime = IRuntime::Create(IRuntime::CreationOptions());
    INetworkPtr network = INetwork::Create();
    IConnectableLayer *layer = add(*network);
    InputTensors inputs;
    for (unsigned i = 0; i < from.size(); i++) {
        IOutputSlot &source = network->AddInputLayer(i)->GetOutputSlot(0);
        source.Connect(layer->GetInputSlot(i));
        source.SetTensorInfo(from[i].GetInfo());
        inputs.emplace_back(i, from[i]);
    }
    OutputTensors outputs;
    std::vector<std::vector<Out>> y;
    for (unsigned i = 0; i < to.size(); i++) {
        layer->GetOutputSlot(i).Connect(network->AddOutputLayer(i)->GetInputSlot(0));
        layer->GetOutputSlot(i).SetTensorInfo(to[i]);
        outputs.emplace_back(i, Tensor(to[i], y.emplace_back(to[i].GetNumElements()).data()));
    }
    NetworkId id;
    runtime->LoadNetwork(id, Optimize(*network, {Compute::CpuRef}, runtime->GetDeviceSpec()));
    runtime->EnqueueWorkload(id, inputs, outputs);
    return y[wanted];
}

template <class Out, class In>
std::vector<Out> run(AddLayer add, TensorInfo from, TensorInfo to, std::vector<In> x) {
    return run<Out>(add, {ConstTensor(from, x.data())}, {to}, 0);
}

template <class T>
Floats floats(std::vector<T> values) {
    return Floats(values.begin(), values.end());
}

// A 1x1 window down a column, with padding below it.
template <class T>
Floats pool(PoolingAlgorithm algorithm, DataType type, std::vector<T> x, unsigned padding) {
    Pooling2dDescriptor pooling;
    pooling.m_PoolType = algorithm;
    pooling.m_PoolWidth = pooling.m_PoolHeight = pooling.m_StrideX = pooling.m_StrideY = 1;
    pooling.m_PadBottom = padding;
    const unsigned height = x.size(), rows = height + (padding ? padding - 1 : 0);
    return floats(run<T>([&](INetwork &network) { return network.AddPooling2dLayer(pooling); },
                         TensorInfo({1, 1, height, 1}, type, 1), TensorInfo({1, 1, rows, 1}, type, 1), x));
}

template <class In>
Floats quantize(TensorInfo from, TensorInfo to, std::vector<In> x) {
    return floats(run<int8_t>([](INetwork &network) { return network.AddQuantizeLayer(); }, from, to, x));
}

const int32_t zero = 0;

// A cell of one unit with CIFG, whose weights are all the same.
LstmInputParams weightsOf(const ConstTensor &weight, const ConstTensor &bias) {
    LstmInputParams w;
    w.m_InputToForgetWeights = w.m_InputToCellWeights = w.m_InputToOutputWeights = &weight;
    w.m_RecurrentToForgetWeights = w.m_RecurrentToCellWeights = w.m_RecurrentToOutputWeights = &weight;
    w.m_ForgetGateBias = w.m_CellBias = w.m_OutputGateBias = &bias;
    return w;
}

// The output, when everything is 0 but the cell state. Only that has a scale of its own.
template <class T>
Floats lstm(DataType type, unsigned activation, T state, float stateScale) {
    const TensorInfo cell({1, 1}, type, stateScale), data({1, 1}, type, 1), scratch({1, 3}, type, 1.0f / 256);
    const ConstTensor nothing(data, &zero), bias(TensorInfo(TensorShape({1}), type, 1), &zero);
    LstmDescriptor descriptor;
    descriptor.m_ActivationFunc = activation;
    const auto add = [&](INetwork &network) { return network.AddLstmLayer(descriptor, weightsOf(nothing, bias)); };
    return floats(run<T>(add, {nothing, nothing, {cell, &state}}, {scratch, data, cell, data}, 3));
}

// The cell state, when everything is 0 but the biases, which stand for 1.
Floats biasedQLstm() {
    const int32_t one = 128;
    const TensorInfo data({1, 1}, DataType::QAsymmS8, 1.0f / 128), cell({1, 1}, DataType::QSymmS16, 1.0f / 2048);
    const ConstTensor weight(TensorInfo({1, 1}, DataType::QSymmS8, 1), &zero);
    const ConstTensor bias(TensorInfo(TensorShape({1}), DataType::Signed32, 1.0f / 128), &one);
    QLstmDescriptor descriptor;
    descriptor.m_InputIntermediateScale = descriptor.m_ForgetIntermediateScale = 1.0f / 4096;
    descriptor.m_CellIntermediateScale = descriptor.m_OutputIntermediateScale = 1.0f / 4096;
    descriptor.m_HiddenStateScale = 1.0f / 128;
    const auto add = [&](INetwork &network) { return network.AddQLstmLayer(descriptor, weightsOf(weight, bias)); };
    return floats(run<int16_t>(add, {{data, &zero}, {data, &zero}, {cell, &zero}}, {data, cell, data}, 1));
}

// The scores that fast suppression reports of boxes that are their anchors, with two classes.
Floats detect(Floats anchors, Floats scores, unsigned classesPerBox) {
    const unsigned boxes = anchors.size() / 4, slots = boxes * classesPerBox;
    const auto info = [](TensorShape shape) { return TensorInfo(shape, DataType::Float32); };
    DetectionPostProcessDescriptor descriptor;
    descriptor.m_MaxDetections = boxes;
    descriptor.m_MaxClassesPerDetection = classesPerBox;
    descriptor.m_NumClasses = 2;
    descriptor.m_NmsIouThreshold = 0.5;
    descriptor.m_ScaleX = descriptor.m_ScaleY = descriptor.m_ScaleW = descriptor.m_ScaleH = 1;
    const auto add = [&](INetwork &network) {
        return network.AddDetectionPostProcessLayer(descriptor, {info({boxes, 4}), anchors.data()});
    };
    const Floats encodings(anchors.size());
    return run<float>(add, {{info({1, boxes, 4}), encodings.data()}, {info({1, boxes, 3}), scores.data()}},
                      {info({1, slots, 4}), info({1, slots}), info({1, slots}), info(TensorShape({1}))}, 2);
}

float widened(uint16_t half) {
    float value;
    Converter::ConvertFloat16To32(&half, 1, &value);
    return value;
}

Floats narrow(uint32_t bits) {
    float value;
    uint16_t half;
    std::memcpy(&value, &bits, sizeof value);
    Converter::ConvertFloat32To16(&value, 1, &half);
    return {widened(half)};
}

// In a process of its own, since some of them abort.
void show(const char *what, const char *right, std::function<Floats()> compute) {
    std::printf("%s: right %s, returned", what, right);
    std::fflush(stdout);
    if (fork() == 0) {
        for (float value : compute()) std::isnan(value) ? std::printf(" nan") : std::printf(" %g", value);
        std::fflush(stdout);
        _exit(0);
    }
    int status;
    wait(&status);
    std::puts(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT ? " SIGABRT" : "");
}

int main() {
    const auto Float32 = DataType::Float32, QAsymmS8 = DataType::QAsymmS8, QSymmS8 = DataType::QSymmS8;
    const auto Max = PoolingAlgorithm::Max, Average = PoolingAlgorithm::Average;
    const TensorShape one({1}), two({2}), four({4});

    show("Float16 tie", "2048", [] { return narrow(0x45001000); });  // 2049
    show("Float16 tie in Dequantize", "2048", [&] {
        const auto add = [](INetwork &network) { return network.AddDequantizeLayer(); };
        const TensorInfo from(one, DataType::QSymmS16, 1), to(one, DataType::Float16);
        return Floats{widened(run<uint16_t, int16_t>(add, from, to, {2049})[0])};
    });
    show("Float16 NaN", "nan", [] { return narrow(0x7F800001); });
    show("Max of -inf", "-inf", [&] { return pool(Max, Float32, Floats{-INFINITY}, 0); });
    show("Max of NaN", "nan or -inf", [&] { return pool(Max, Float32, Floats{NAN}, 0); });
    show("Max in trailing padding", "5 0", [&] { return pool(Max, Float32, Floats{5}, 2); });
    show("Average in trailing padding", "5 0", [&] { return pool(Average, Float32, Floats{5}, 2); });
    show("Quantized average in trailing padding", "5 0", [&] { return pool(Average, QAsymmS8, Bytes{5}, 2); });
    show("Quantize from per-axis", "3 20",
         [&] { return quantize({two, QSymmS8, Floats{1, 10}, 0}, {two, QAsymmS8, 1}, Bytes{3, 2}); });
    show("Quantize to per-axis", "8 4 2 1",  // what it returns depends on uninitialised memory
         [&] { return quantize({four, Float32}, {four, QSymmS8, Floats{1, 2, 4, 8}, 0}, Floats{8, 8, 8, 8}); });
    show("Quantize of NaN", "any value", [&] { return quantize({one, Float32}, {one, QAsymmS8, 1}, Floats{NAN}); });
    show("Lstm without activation", "2", [&] { return lstm<float>(Float32, 0, 8, 1); });
    show("Lstm with a scale for its cell state", "4", [] { return lstm<int16_t>(DataType::QSymmS16, 1, 8, 2); });
    show("QLstm with biases", "419", biasedQLstm);
    show("A chain of overlaps", "9 7 0",
         [] { return detect({0, 0, 1, 4, 0, 1, 1, 4, 0, 2, 1, 4}, {0, 9, 0, 0, 8, 0, 0, 7, 0}, 1); });
    show("Two classes for a box", "9 8", [] { return detect({0, 0, 1, 4}, {0, 9, 8}, 2); });
}
