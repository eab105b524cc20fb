// In the order of GateFunction.
enum { Swish, Gelu, GeluTanh, Sigmoid, ReLu };

INLINED float activate(long function, float x, float alpha) {
    switch (function) {
        case Swish: return x / (1.0f + exp(-alpha * x));
        case Gelu: return x * (0.5f * (1.0f + erf(x * M_SQRT1_2_F)));
        // As a sigmoid, since a device's tanh may stop an ulp short of -1, which a large x would multiply.
        case GeluTanh: return x / (1.0f + exp(-M_2_SQRTPI_F * M_SQRT2_F * (x + 0.044715f * x * x * x)));
        case Sigmoid: return 1.0f / (1.0f + exp(-x));
        default: return fmax(x, 0.0f);
    }
}

kernel void gated_activation(INPUT(gates), INPUT(values), OUTPUT(target), long count, long8 shape, long8 strides,
                             long first_gate, long first_value, long function, float alpha, float beta, float limit) {
    long index = get_global_id(0);
    if (index >= count) return;
    long at = locate(index, 0, shape, strides);
    float gate = LOAD(gates, first_gate + at), value = LOAD(values, first_value + at);
    if (limit) gate = fmin(gate, limit), value = fmin(fmax(value, -limit), limit);
    STORE(target, index, activate(function, gate, alpha) * (value + beta));
}
