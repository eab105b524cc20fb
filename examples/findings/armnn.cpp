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

// One layer on CpuRef. Optimize() throws if Arm NN calls it unsupported.
template <class Out, class In>
std::vector<Out> run(AddLayer add, TensorInfo from, TensorInfo to, std::vector<In> x) {
    IRuntimePtr runtime = IRuntime::Create(IRuntime::CreationOptions());
    INetworkPtr network = INetwork::Create();
    IConnectableLayer *input = network->AddInputLayer(0), *layer = add(*network);
    input->GetOutputSlot(0).Connect(layer->GetInputSlot(0));
    input->GetOutputSlot(0).SetTensorInfo(from);
    layer->GetOutputSlot(0).Connect(network->AddOutputLayer(0)->GetInputSlot(0));
    layer->GetOutputSlot(0).SetTensorInfo(to);
    NetworkId id;
    runtime->LoadNetwork(id, Optimize(*network, {Compute::CpuRef}, runtime->GetDeviceSpec()));
    std::vector<Out> y(to.GetNumElements());
    runtime->EnqueueWorkload(id, {{0, ConstTensor(from, x.data())}}, {{0, Tensor(to, y.data())}});
    return y;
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
}
