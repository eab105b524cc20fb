#include "reals.cl"

// In the order of GateFunction.
enum { SwishGate, GeluGate, GeluTanhGate, SigmoidGate, ReLuGate };

INLINED REAL opened(long function, REAL x, float alpha) {
    switch (function) {
        case SwishGate: return x / (1.0f + EXP(-alpha * x));
        case GeluGate: return x * (0.5f * (1.0f + ERF(x * M_SQRT1_2_F)));
        // As a sigmoid, since a device's tanh may stop an ulp short of -1, which a large x would multiply.
        case GeluTanhGate: return x / (1.0f + EXP(-M_2_SQRTPI_F * M_SQRT2_F * (x + 0.044715f * x * x * x)));
        case SigmoidGate: return 1.0f / (1.0f + EXP(-x));
        default: return fmax(x, 0.0f);
    }
}

INLINED REAL gated(long function, REAL gate, REAL value, float alpha, float beta, float limit) {
    if (limit) gate = fmin(gate, limit), value = fmin(fmax(value, -limit), limit);
    return opened(function, gate, alpha) * (value + beta);
}
