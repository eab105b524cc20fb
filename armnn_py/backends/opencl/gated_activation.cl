#include "gate_formulas.cl"

kernel void gated_activation(INPUT(gates), INPUT(values), OUTPUT(target), long count, long8 shape, long8 strides,
                             long first_gate, long first_value, long function, float alpha, float beta, float limit) {
    long index = get_global_id(0);
    if (index >= count) return;
    long at = locate(index, 0, shape, strides);
    float gate = LOAD(gates, first_gate + at), value = LOAD(values, first_value + at);
    STORE(target, index, gated(function, gate, value, alpha, beta, limit));
}
