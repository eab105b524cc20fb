// Loads and stores for every data type; this precedes each other file. Types are run-time arguments,
// because each build costs about a second. The host defines Float32, QAsymmU8 and the rest.

#pragma OPENCL FP_CONTRACT OFF

#define UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("nounroll")
#define INLINED __attribute__((always_inline)) static

// For hot loops: PoCL does not inline even min() or vload8().
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define CLAMPED(x, low, high) LESSER(GREATER(x, low), high)
#define EACH_OF(v) {v.s0, v.s1, v.s2, v.s3, v.s4, v.s5, v.s6, v.s7}

INLINED bool is_float_type(int type) { return type == Float32 || type == Float16 || type == BFloat16; }

// Nearest, ties to even. A NaN is made quiet instead, since the carry could turn it into infinity.
#define BFLOAT16_BITS(bits) \
    (((bits) & 0x7FFFFFFFu) > 0x7F800000u ? ((bits) >> 16) | 0x40u : ((bits) + 0x7FFFu + (((bits) >> 16) & 1u)) >> 16)

// Some drivers' vstore_half drops the low bits of a NaN's payload and gives infinity.
#define QUIETED_BITS(bits) (((bits) & 0x7FFFFFFFu) > 0x7F800000u ? (bits) | 0x400000u : (bits))

// By its bits: a device that flushes would compare a subnormal equal to 0, and then hand it on unchanged.
#define IS_NEGATIVE(bits) ((bits) > 0x80000000u)

#ifdef __F16C__  // x86's own instructions
#define LOAD_HALF(index, data) __builtin_load_halff((data) + (index))
#define STORE_HALF(value, index, data) __builtin_store_halff(value, (data) + (index))
#else
#define LOAD_HALF vload_half
#define STORE_HALF vstore_half_rte
#endif

INLINED long load_integer(global const void *data, size_t index, int type) {
    switch (type) {
        case QAsymmU8: return ((global const uchar *)data)[index];
        case Boolean: return ((global const uchar *)data)[index] != 0;
        case QSymmS16: return ((global const short *)data)[index];
        case Signed32: return ((global const int *)data)[index];
        case Signed64: return ((global const long *)data)[index];
        default: return ((global const char *)data)[index];
    }
}

INLINED float load_float(global const void *data, size_t index, int type) {
    switch (type) {
        case Float16: return LOAD_HALF(index, (global const half *)data);
        case BFloat16: return as_float((uint)((global const ushort *)data)[index] << 16);
        default: return ((global const float *)data)[index];
    }
}

// A float as it is, and a quantized value in steps from its offset.
INLINED float load_steps(global const void *data, size_t index, int type, long offset) {
    return is_float_type(type) ? load_float(data, index, type) : (float)(int)(load_integer(data, index, type) - offset);
}

INLINED void store_integer(global void *data, size_t index, int type, long value) {
    switch (type) {
        case QAsymmU8: ((global uchar *)data)[index] = CLAMPED(value, 0L, 255L); break;
        case Boolean: ((global uchar *)data)[index] = value != 0; break;
        case QSymmS16: ((global short *)data)[index] = CLAMPED(value, -32768L, 32767L); break;
        case Signed32: ((global int *)data)[index] = CLAMPED(value, (long)INT_MIN, (long)INT_MAX); break;
        case Signed64: ((global long *)data)[index] = value; break;
        default: ((global char *)data)[index] = CLAMPED(value, -128L, 127L);
    }
}

INLINED void store_float(global void *data, size_t index, int type, float value) {
    uint bits = as_uint(value);
    switch (type) {
        case Float16: STORE_HALF(as_float(QUIETED_BITS(bits)), index, (global half *)data); break;
        case BFloat16: ((global ushort *)data)[index] = BFLOAT16_BITS(bits); break;
        default: ((global float *)data)[index] = value;
    }
}

// Stores a real number, quantizing it if the type asks for that. Ties go away from zero.
INLINED void store_real(global void *data, size_t index, int type, float scale, long offset, float value) {
    if (is_float_type(type)) {
        store_float(data, index, type, value);
    } else {
        float steps = CLAMPED(value / scale, -0x1p30f, 0x1p30f), rest = steps - (int)steps;
        store_integer(data, index, type, (int)steps + (rest >= 0.5f) - (rest <= -0.5f) + (int)offset);
    }
}

INLINED float load_real(global const void *data, size_t index, int type, float scale, long offset) {
    float steps = load_steps(data, index, type, offset);
    return is_float_type(type) ? steps : steps * scale;
}

// The low-bit types lie one element a byte, in its low bits. Only the functions below know them, so that the kernels
// of other layers stay small. No result of theirs depends on whether the device flushes Float32's subnormals.

INLINED bool is_small_float(int type) { return type >= Float8E4M3FN && type <= Float4E2M1; }
INLINED bool is_any_float(int type) { return is_float_type(type) || is_small_float(type); }

typedef struct {
    int fraction_bits, bias;
    uint sign, largest, overflow, nan;  // codes
} SmallFloat;

INLINED SmallFloat small_float(int type) {
    switch (type) {
        case Float8E4M3FN: return (SmallFloat){3, 7, 0x80, 0x7E, 0x7F, 0x7F};
        case Float8E5M2: return (SmallFloat){2, 15, 0x80, 0x7B, 0x7C, 0x7E};
        case Float8E4M3FNUZ: return (SmallFloat){3, 8, 0x80, 0x7F, 0x80, 0x80};
        case Float8E5M2FNUZ: return (SmallFloat){2, 16, 0x80, 0x7F, 0x80, 0x80};
        case Float6E2M3: return (SmallFloat){3, 1, 0x20, 0x1F, 0x1F, 0};
        case Float6E3M2: return (SmallFloat){2, 3, 0x20, 0x1F, 0x1F, 0};
        default: return (SmallFloat){1, 1, 0x8, 0x7, 0x7, 0};
    }
}

// The Float32 bits of a code without its sign, if that is a normal number.
#define AS_NORMAL(code) (((code) << (23 - form.fraction_bits)) + ((127u - form.bias) << 23))
#define SMALLEST_NORMAL ((128u - form.bias) << 23)

INLINED float small_float_value(uint code, int type) {
    if (type == Float8E8M0) return code == 0xFF ? NAN : as_float(code ? code << 23 : 0x400000u);
    SmallFloat form = small_float(type);
    uint magnitude = code & (form.sign - 1);
    if (code == form.sign && form.nan == form.sign) return NAN;
    float size = as_float(AS_NORMAL(magnitude)), subnormal = 2.0f * size - as_float(SMALLEST_NORMAL);
    size = LESSER(size, subnormal);
    if (magnitude > form.largest) size = magnitude == form.overflow && type == Float8E5M2 ? INFINITY : NAN;
    return as_float(as_uint(size) | (code & form.sign ? 0x80000000u : 0));
}

// Nearest, ties to even, without saturation. Float8E8M0's ties go up, and zero gives its smallest value.
INLINED uint small_float_code(float value, int type) {
    uint bits = as_uint(value), magnitude = bits & 0x7FFFFFFFu;
    if (type == Float8E8M0) {
        if (IS_NEGATIVE(bits) || magnitude >= 0x7F800000u) return 0xFF;
        return magnitude < 0x600000u ? 0 : (magnitude + 0x400000u) >> 23;
    }
    SmallFloat form = small_float(type);
    if (form.nan != form.overflow && magnitude > 0x7F800000u) return form.nan;
    magnitude = LESSER(magnitude, AS_NORMAL(form.overflow));
    // An addition rounds it, to a float whose last bit is one step of this binade.
    uint binade = GREATER(magnitude & 0x7F800000u, SMALLEST_NORMAL), shift = 23 - form.fraction_bits;
    uint steps = as_uint(as_float(binade) * (1 << shift) + as_float(magnitude)) & 0xFF;
    uint code = ((binade - SMALLEST_NORMAL) >> shift) + steps;
    bool keeps_sign = code || form.nan != form.sign;
    return bits >> 31 && keeps_sign ? code | form.sign : code;
}

INLINED float load_any_float(global const void *data, size_t index, int type) {
    if (is_small_float(type)) return small_float_value(((global const uchar *)data)[index], type);
    return load_float(data, index, type);
}

INLINED long load_any_integer(global const void *data, size_t index, int type) {
    if (type != QSymmS4 && type != QAsymmU4) return load_integer(data, index, type);
    int code = ((global const uchar *)data)[index] & 0xF;
    return type == QSymmS4 ? (code ^ 8) - 8 : code;
}

INLINED void store_any_float(global void *data, size_t index, int type, float value) {
    if (is_small_float(type)) ((global uchar *)data)[index] = small_float_code(value, type);
    else store_float(data, index, type, value);
}

INLINED void store_any_integer(global void *data, size_t index, int type, long value) {
    switch (type) {
        case QSymmS4: ((global uchar *)data)[index] = CLAMPED(value, -8L, 7L) & 0xF; break;
        case QAsymmU4: ((global uchar *)data)[index] = CLAMPED(value, 0L, 15L); break;
        default: store_integer(data, index, type, value);
    }
}

// The parameters that the host passes for one tensor handle, and the real numbers in that tensor.
#define INPUT(name) global const void *name, int name##_type, long name##_offset, float name##_scale
#define OUTPUT(name) global void *name, int name##_type, long name##_offset, float name##_scale
#define LOAD(name, index) load_real(name, index, name##_type, name##_scale, name##_offset)
#define STEPS(name, index) load_steps(name, index, name##_type, name##_offset)
// A bias has no offset, and may have 64 bits.
#define BIAS_STEPS(name, index) \
    (is_float_type(name##_type) ? load_float(name, index, name##_type) : (float)load_integer(name, index, name##_type))
#define UNIT(name, scale) (is_float_type(name##_type) ? 1.0f : (scale))
#define STORE(name, index, value) store_real(name, index, name##_type, name##_scale, name##_offset, value)

// The statement is compiled for each float and quantized type apart, with `type` a constant in its loops.
#define WITH(constant, statement) case constant: { const int type = constant; statement; break; }
#define BY_TYPE(of, statement) \
    switch (of) { \
        WITH(Float32, statement) WITH(Float16, statement) WITH(BFloat16, statement) WITH(QAsymmU8, statement) \
        WITH(QSymmS16, statement) default: WITH(QAsymmS8, statement) \
    }

// Takes the coordinate along an axis off the end of `index`. Dividing is slow, and slower still in 64 bits.
INLINED long take_along(long *index, long extent) {
    long whole = *index;
    *index = whole < extent ? 0 : whole <= UINT_MAX ? (uint)whole / (uint)extent : whole / extent;
    return whole - *index * extent;
}

// Where a view keeps its element number `index`. Its axes come innermost first.
INLINED long locate(long index, long start, long8 shape, long8 strides) {
    long extents[] = EACH_OF(shape), steps[] = EACH_OF(strides);
    NOT_UNROLLED for (int axis = 0; index; axis++) start += take_along(&index, extents[axis]) * steps[axis];
    return start;
}

// Moves one element bit for bit, whatever its type.
INLINED void copy_element(global void *target, size_t to, global const void *source, size_t from, long item_size) {
    switch (item_size) {
        case 1: ((global uchar *)target)[to] = ((global const uchar *)source)[from]; break;
        case 2: ((global ushort *)target)[to] = ((global const ushort *)source)[from]; break;
        case 4: ((global uint *)target)[to] = ((global const uint *)source)[from]; break;
        default: ((global ulong *)target)[to] = ((global const ulong *)source)[from];
    }
}

// The vector may lie at any element.
#define VECTOR_AT(type, pointer) \
    ((global struct __attribute__((packed, aligned(sizeof(*(pointer))))) { type lanes; } *)(pointer))->lanes

// For programs that the host builds with a number of LANES: WIDE(float) is then float8, say.
#define PASTE(a, b, c) a##b##c
#define JOIN(a, b, c) PASTE(a, b, c)
#define WIDE(name) JOIN(name, LANES, )

// No built-in function may take or give a vector of 64 bytes. On AMD's processors with AVX-512, PoCL 3.0 builds them
// for those registers and the kernels for AVX2's, so that such a call gives junk or crashes the compiler.
#ifdef __x86_64__
#define CONVERT(type, vector) __builtin_convertvector(vector, WIDE(type))
#else
#define CONVERT(type, vector) WIDE(convert_##type)(vector)
#endif

#if LANES > 1
INLINED WIDE(ushort) halves_of(WIDE(float) values) {
#if defined(__F16C__) && LANES == 16  // mode 0 is ties to even
    return as_ushort16((short16)(__builtin_ia32_vcvtps2ph256(values.lo, 0), __builtin_ia32_vcvtps2ph256(values.hi, 0)));
#else
    WIDE(ushort) halves;
    JOIN(vstore_half, LANES, _rte)(WIDE(as_float)(QUIETED_BITS(WIDE(as_uint)(values))), 0, (half *)&halves);
    return halves;
#endif
}
#endif

typedef union {
    float8 all;
    float each[8];
} Lanes;
