// Functions of eight floats that stay in registers. PoCL calls its own exp, and its erf takes one lane at a time.
// The polynomials are weighted least-squares fits, each off by less than a fifth of an epsilon of the result.

// exp(x) is 2^n * exp(r), where r is within ln(2) / 2 of 0.
INLINED float8 exp8(float8 x) {
    float8 bounded = x > 89.0f ? 89.0f : x < -104.0f ? -104.0f : x;
    float8 shifted = bounded * M_LOG2E_F + 0x1.8p23f, n = shifted - 0x1.8p23f;  // the sum rounds to a whole number
    int8 exponent = as_int8(shifted) - as_int(0x1.8p23f), part = exponent >> 1;
    {
#pragma OPENCL FP_CONTRACT ON
        float8 r = bounded - n * 0x1.63p-1f + n * 0x1.bd0106p-13f;  // ln(2) in two parts, so that the first product is exact
        float8 rest = 0.49999994f + r * (0.16666515f + r * (0.041668456f + r * (0.008369411f + r * 0.0013813159f)));
        x = bounded == -104.0f ? 0.0f : 1.0f + (r + r * r * rest);  // an underflow would be slow
    }
    // In two steps, since 2^n may be no normal float.
    return x * as_float8(as_uint8(part + 127) << 23) * as_float8(as_uint8(exponent - part + 127) << 23);
}

// Below 1 the polynomial is for erf(x) / x - 1, and from there for log(1 - erf(x)). From 4 on, erf(x) rounds to 1.
INLINED float8 erf8(float8 x) {
#pragma OPENCL FP_CONTRACT ON
    float8 size = as_float8(as_uint8(x) & 0x7FFFFFFFu), s = x * x, t = LESSER(size, 4.0f) - 1.0f;
    float8 near = 0.12837917f + s * (-0.37612626f + s * (0.112835854f + s * (-0.026853811f + s * (0.0051883277f +
                  s * (-0.00080101925f + s * 7.853858e-05f)))));
    float8 far = -1.8496056f + t * (-2.6389592f + t * (-0.84322035f + t * (-0.041044563f + t * (0.009045754f +
                 t * -0.0011572263f))));
    return size >= 1.0f ? as_float8(as_uint8(1.0f - exp8(far)) | (as_uint8(x) & 0x80000000u)) : x + x * near;
}
