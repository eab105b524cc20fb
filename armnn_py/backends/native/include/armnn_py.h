/* armnn-py's C interface, for C99 and C++. SPDX-License-Identifier: MIT
 *
 * A backend is a shared library that says ARMNN_PY_BACKEND("Id"); once, and defines armnn_py_execute().
 * It links against nothing of ours. Calls come one at a time, and no C++ exception may leave one.
 * A released version of this interface never changes: new layers, fields and conventions arrive as names,
 * and new types as numbers. So call a layer, enum name or type that you do not know unsupported.
 */
#ifndef ARMNN_PY_H
#define ARMNN_PY_H

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define ARMNN_PY_ABI_VERSION 1

#ifdef _WIN32
#define ARMNN_PY_EXPORT __declspec(dllexport)
#define ARMNN_PY_PRINTF
#else
#define ARMNN_PY_EXPORT __attribute__((visibility("default")))
#define ARMNN_PY_PRINTF __attribute__((format(printf, 2, 3)))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t armnn_py_status;
enum { ARMNN_PY_OK = 0, ARMNN_PY_UNSUPPORTED = 1, ARMNN_PY_ERROR = 2 };

enum {
    ARMNN_PY_FLOAT16 = 0,
    ARMNN_PY_FLOAT32 = 1,
    ARMNN_PY_QASYMMU8 = 2,
    ARMNN_PY_SIGNED32 = 3,
    ARMNN_PY_BOOLEAN = 4, /* one byte, 0 or 1 */
    ARMNN_PY_QSYMMS16 = 5,
    ARMNN_PY_QSYMMS8 = 6,
    ARMNN_PY_QASYMMS8 = 7,
    ARMNN_PY_BFLOAT16 = 8,
    ARMNN_PY_SIGNED64 = 9,
    /* These reach only a library that declares their feature. */
    ARMNN_PY_FLOAT8E4M3FN = 10,
    ARMNN_PY_FLOAT8E5M2 = 11,
    ARMNN_PY_FLOAT8E4M3FNUZ = 12,
    ARMNN_PY_FLOAT8E5M2FNUZ = 13,
    ARMNN_PY_FLOAT8E8M0 = 14,
    ARMNN_PY_FLOAT6E2M3 = 15, /* from here on they are packed: see armnn_py_get_code() */
    ARMNN_PY_FLOAT6E3M2 = 16,
    ARMNN_PY_FLOAT4E2M1 = 17,
    ARMNN_PY_QSYMMS4 = 18, /* two's complement */
    ARMNN_PY_QASYMMU4 = 19
};

/* A stored q stands for (q - offset) * scale or, per axis, for q * scales[its index on quantization_dim]. */
typedef struct armnn_py_tensor {
    void *data; /* dense, row-major, aligned to 64 bytes; NULL outside armnn_py_execute(); never write an input */
    const int64_t *shape;
    const float *scales; /* NULL unless per axis */
    int64_t num_elements;
    int64_t num_bytes;
    int32_t rank; /* 0 for a scalar */
    int32_t data_type;
    float scale;
    int32_t offset;
    int32_t quantization_dim; /* -1 unless per axis */
} armnn_py_tensor;

/* One field of a descriptor, named as in Python. The accessors below are the easy way to read it. */
typedef struct armnn_py_field {
    const char *name;
    const char *text;     /* an enum member's name; NULL for numbers */
    const int64_t *ints;  /* NULL unless the numbers are integers or booleans */
    const double *floats; /* any numbers; NULL for an enum */
    int64_t count;        /* of numbers, in all rows together */
    int64_t width;        /* numbers in a row: 2 for a list of pairs, 1 for a plain list or one number */
} armnn_py_field;

/* It keeps its address, as does all that it points to but the tensors' data, from prepare to release. */
typedef struct armnn_py_layer {
    const char *type; /* such as "Pooling2d" */
    const armnn_py_field *fields;
    const armnn_py_tensor *inputs;
    const armnn_py_tensor *outputs;
    void *state; /* yours; NULL at first */
    int32_t num_fields;
    int32_t num_inputs;
    int32_t num_outputs;
    char misread[64]; /* an accessor notes here a field that it did not find, and the call then counts as an error */
    char reason[1024]; /* UTF-8: why the status is not ARMNN_PY_OK */
} armnn_py_layer;

/* One layer of a graph. Its tensors go by number: layer->inputs[i] is graph->tensors[inputs[i]]. */
typedef struct armnn_py_node {
    const char *name;
    armnn_py_layer *layer; /* its tensors have no data until armnn_py_bind() */
    const int32_t *inputs;
    const int32_t *outputs;
} armnn_py_node;

/* It keeps its address, as does all that it points to, from prepare to release. So does the data of a constant.
 * An input or an output has data only in armnn_py_execute_graph(). That of any other tensor is yours: NULL at first. */
typedef struct armnn_py_graph {
    armnn_py_tensor *tensors;
    const armnn_py_node *nodes; /* in an order in which they can run */
    const int32_t *inputs;
    const int32_t *outputs; /* each is a node's result, and comes once; a later node may read it */
    void *state;            /* yours; NULL at first */
    int32_t num_tensors;
    int32_t num_nodes;
    int32_t num_inputs;
    int32_t num_outputs;
    char reason[1024]; /* UTF-8: why the status is not ARMNN_PY_OK, unless one of the layers says so */
} armnn_py_graph;

/* Such as {"quantize_ties", "HalfEven", "Pooling2d Pooling3d", NULL}. A boolean is "true" or "false", a number "13". */
typedef struct armnn_py_convention {
    const char *name;
    const char *value;
    const char *layers;     /* names with spaces between, or NULL for all; "Activation:Gelu" is one operation */
    const char *data_types; /* names with spaces between, or NULL for all */
} armnn_py_convention;

/* It arrives zeroed. What it points to must outlive armnn_py_start(). */
typedef struct armnn_py_backend {
    const char *device; /* what it runs on, with versions, for people to read */
    const char *reason; /* why it cannot start */
    const armnn_py_convention *conventions;
    int32_t num_conventions;
} armnn_py_backend;

/* Required: write every element of every output, and return when that is done. The layer is always valid. */
ARMNN_PY_EXPORT armnn_py_status armnn_py_execute(armnn_py_layer *layer);

/* Optional: the first call, for each factory that is made of this library. */
ARMNN_PY_EXPORT armnn_py_status armnn_py_start(armnn_py_backend *backend);
/* Optional: say whether the layer is offered, and keep nothing. Only layers that pass go further. */
ARMNN_PY_EXPORT armnn_py_status armnn_py_supports(armnn_py_layer *layer);
/* Optional: build layer->state, for any number of executions. Several layers may be prepared at once. */
ARMNN_PY_EXPORT armnn_py_status armnn_py_prepare(armnn_py_layer *layer);
/* Optional: free layer->state. It is not called if armnn_py_prepare() failed. */
ARMNN_PY_EXPORT void armnn_py_release(armnn_py_layer *layer);

/* Optional: take whole graphs, of layers that armnn_py_supports() has passed. Without it, each layer comes alone. */
ARMNN_PY_EXPORT armnn_py_status armnn_py_execute_graph(armnn_py_graph *graph);
/* Optional: fuse, fold and plan memory, for any number of executions. Only the constants have data. */
ARMNN_PY_EXPORT armnn_py_status armnn_py_prepare_graph(armnn_py_graph *graph);
/* Optional: free graph->state. It is not called if armnn_py_prepare_graph() failed. */
ARMNN_PY_EXPORT void armnn_py_release_graph(armnn_py_graph *graph);

/* The id is a literal of up to 64 letters, digits, '_' and '-'. It is read from the file, which is not loaded. */
ARMNN_PY_EXPORT int32_t armnn_py_abi_version(void);
ARMNN_PY_EXPORT extern const char armnn_py_id[];
#define ARMNN_PY_BACKEND(id)                                            \
    int32_t armnn_py_abi_version(void) { return ARMNN_PY_ABI_VERSION; } \
    const char armnn_py_id[] = "armnn-py backend id: " id

/* Optional: the later additions to released layers that you know of, with spaces between, or "*" for all. */
ARMNN_PY_EXPORT extern const char armnn_py_features[];
#define ARMNN_PY_FEATURES(names) const char armnn_py_features[] = names

/* For armnn_py_runner.c, which says when these are yours to define or to call. */
int armnn_py_read(void);                                 /* waits for a byte; negative if no more will come */
void armnn_py_write(const uint8_t *bytes, size_t count); /* sends them all, and holds none back */
void armnn_py_serve(void);                               /* answers requests until no more will come */

/* return armnn_py_unsupported(layer, "rank %d", rank); */
ARMNN_PY_PRINTF static inline armnn_py_status armnn_py_unsupported(armnn_py_layer *layer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(layer->reason, sizeof layer->reason, format, arguments);
    va_end(arguments);
    return ARMNN_PY_UNSUPPORTED;
}

ARMNN_PY_PRINTF static inline armnn_py_status armnn_py_error(armnn_py_layer *layer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(layer->reason, sizeof layer->reason, format, arguments);
    va_end(arguments);
    return ARMNN_PY_ERROR;
}

static inline int armnn_py_layer_is(const armnn_py_layer *layer, const char *type) {
    return strcmp(layer->type, type) == 0;
}

/* A node's layer, with the data that the graph's tensors now have: ready for the kernel that runs it alone. */
static inline armnn_py_layer *armnn_py_bind(const armnn_py_graph *graph, int32_t index) {
    const armnn_py_node *node = &graph->nodes[index];
    armnn_py_tensor *inputs = (armnn_py_tensor *)(uintptr_t)node->layer->inputs;
    armnn_py_tensor *outputs = (armnn_py_tensor *)(uintptr_t)node->layer->outputs;
    for (int32_t i = 0; i < node->layer->num_inputs; i++) inputs[i].data = graph->tensors[node->inputs[i]].data;
    for (int32_t i = 0; i < node->layer->num_outputs; i++) outputs[i].data = graph->tensors[node->outputs[i]].data;
    return node->layer;
}

/* NULL if the descriptor has no such field, or if an optional one is not set. */
static inline const armnn_py_field *armnn_py_find(const armnn_py_layer *layer, const char *name) {
    for (int32_t i = 0; i < layer->num_fields; i++)
        if (strcmp(layer->fields[i].name, name) == 0) return &layer->fields[i];
    return NULL;
}

/* For the accessors: notes the first field that could not be read. */
static inline int armnn_py_found_(armnn_py_layer *layer, const char *name, int found) {
    if (!found && !layer->misread[0]) snprintf(layer->misread, sizeof layer->misread, "%s", name);
    return found;
}

static inline int64_t armnn_py_int(armnn_py_layer *layer, const char *name) {
    const armnn_py_field *field = armnn_py_find(layer, name);
    return armnn_py_found_(layer, name, field && field->ints && field->count == 1) ? field->ints[0] : 0;
}

static inline int armnn_py_bool(armnn_py_layer *layer, const char *name) { return armnn_py_int(layer, name) != 0; }

static inline double armnn_py_float(armnn_py_layer *layer, const char *name) {
    const armnn_py_field *field = armnn_py_find(layer, name);
    return armnn_py_found_(layer, name, field && field->floats && field->count == 1) ? field->floats[0] : 0;
}

static inline const char *armnn_py_enum(armnn_py_layer *layer, const char *name) {
    const armnn_py_field *field = armnn_py_find(layer, name);
    return armnn_py_found_(layer, name, field && field->text) ? field->text : "";
}

static inline int armnn_py_enum_is(armnn_py_layer *layer, const char *name, const char *member) {
    return strcmp(armnn_py_enum(layer, name), member) == 0;
}

/* A list of integers. Of a list of pairs, *length counts the pairs, and pair i is at [2 * i] and [2 * i + 1]. */
static inline const int64_t *armnn_py_list(armnn_py_layer *layer, const char *name, int64_t *length) {
    const armnn_py_field *field = armnn_py_find(layer, name);
    const int found = armnn_py_found_(layer, name, field && field->ints);
    *length = found ? field->count / field->width : 0;
    return found ? field->ints : NULL;
}

/* Of an axis, which counts from the end if it is negative. It is 1 if the tensor has no such axis. */
static inline int64_t armnn_py_extent(const armnn_py_tensor *tensor, int32_t axis) {
    if (axis < 0) axis += tensor->rank;
    return axis >= 0 && axis < tensor->rank ? tensor->shape[axis] : 1;
}

/* The bits in an element of a packed type, and 0 for a type whose elements are whole bytes. */
static inline int32_t armnn_py_packed_bits(int32_t data_type) {
    if (data_type == ARMNN_PY_FLOAT6E2M3 || data_type == ARMNN_PY_FLOAT6E3M2) return 6;
    return data_type >= ARMNN_PY_FLOAT4E2M1 && data_type <= ARMNN_PY_QASYMMU4 ? 4 : 0;
}

/* The bits of one element, of a type of 8 bits or fewer. A packed tensor is one stream of bits, which starts at the
 * lowest bit of the first byte. Its rows are not padded. */
static inline uint8_t armnn_py_get_code(const armnn_py_tensor *tensor, int64_t index) {
    const int32_t packed = armnn_py_packed_bits(tensor->data_type), bits = packed ? packed : 8;
    const uint8_t *at = (const uint8_t *)tensor->data + index * bits / 8;
    const int32_t shift = (int32_t)(index * bits % 8);
    const uint32_t word = at[0] | (shift + bits > 8 ? (uint32_t)at[1] << 8 : 0);
    return (uint8_t)(word >> shift & ((1u << bits) - 1));
}

/* Stores the low bits of `code`. Neighbours share a byte, so two threads must not set them at once. */
static inline void armnn_py_set_code(const armnn_py_tensor *tensor, int64_t index, uint8_t code) {
    const int32_t packed = armnn_py_packed_bits(tensor->data_type), bits = packed ? packed : 8;
    uint8_t *at = (uint8_t *)tensor->data + index * bits / 8;
    const int32_t shift = (int32_t)(index * bits % 8);
    const uint32_t mask = ((1u << bits) - 1) << shift, word = (uint32_t)code << shift & mask;
    at[0] = (uint8_t)((at[0] & ~mask) | word);
    if (shift + bits > 8) at[1] = (uint8_t)((at[1] & ~(mask >> 8)) | word >> 8);
}

/* It stands for multiplier * 2^(shift - 31), so a positive shift is to the left. */
typedef struct armnn_py_fixed_point {
    int32_t multiplier;
    int32_t shift;
} armnn_py_fixed_point;

/* As TFLite has it: 31 bits, rounded with ties away from zero. What would need a shift below -31 is 0. */
static inline armnn_py_fixed_point armnn_py_fixed_point_of(double real) {
    const int64_t one = INT64_C(1) << 31;
    armnn_py_fixed_point fixed = {0, 0};
    double fraction = real < 0 ? -real : real;
    int32_t shift = 0;
    for (; fraction >= 1 && shift <= 1024; shift++) fraction /= 2;
    for (; fraction < 0.5 && shift > -32; shift--) fraction *= 2;
    if (!(fraction >= 0.5 && fraction < 1)) return fixed; /* tiny, or not finite */
    int64_t multiplier = (int64_t)(fraction * (double)one + 0.5);
    if (real < 0) multiplier = -multiplier;
    if (multiplier == one) multiplier /= 2, shift++;
    if (shift >= -31) fixed.multiplier = (int32_t)multiplier, fixed.shift = shift;
    return fixed;
}

/* For a convolution, FullyConnected or BatchMatMul: what takes one output channel's sums to the output's scale. */
static inline armnn_py_fixed_point armnn_py_channel_multiplier(const armnn_py_layer *layer, int64_t channel) {
    const armnn_py_tensor *input = &layer->inputs[0], *weights = &layer->inputs[1];
    const float scale = weights->scales ? weights->scales[channel] : weights->scale;
    return armnn_py_fixed_point_of((double)input->scale * (double)scale / (double)layer->outputs[0].scale);
}

/* The same for the first `count` channels. */
static inline void armnn_py_channel_multipliers(const armnn_py_layer *layer, int64_t count, int32_t *multipliers,
                                                int32_t *shifts) {
    for (int64_t channel = 0; channel < count; channel++) {
        const armnn_py_fixed_point fixed = armnn_py_channel_multiplier(layer, channel);
        multipliers[channel] = fixed.multiplier, shifts[channel] = fixed.shift;
    }
}

/* For a convolution or FullyConnected: whether its bias, if it has one, can be added to the sums as it is stored. */
static inline int armnn_py_bias_has_product_scale(const armnn_py_layer *layer) {
    const armnn_py_tensor *input = layer->inputs, *weights = input + 1, *bias = input + 2;
    for (int64_t i = 0; layer->num_inputs > 2 && i < bias->num_elements; i++) {
        const double unit = (double)input->scale * (double)(weights->scales ? weights->scales[i] : weights->scale);
        const double error = (double)(bias->scales ? bias->scales[i] : bias->scale) / unit - 1;
        if ((error < 0 ? -error : error) * (1 << 20) > 1) return 0;
    }
    return 1;
}

/* Each input is shifted left and scaled by its own multiplier. Their sum or difference is scaled by the last. */
typedef struct armnn_py_addition {
    int32_t left_shift;
    armnn_py_fixed_point first, second, sum;
} armnn_py_addition;

/* For adding or subtracting two quantized inputs, as TFLite does it. */
static inline armnn_py_addition armnn_py_addition_of(const armnn_py_layer *layer) {
    const double first = (double)layer->inputs[0].scale, second = (double)layer->inputs[1].scale;
    const double common = 2 * (first > second ? first : second);
    armnn_py_addition addition;
    addition.left_shift = layer->outputs[0].data_type == ARMNN_PY_QSYMMS16 ? 15 : 20;
    addition.first = armnn_py_fixed_point_of(first / common);
    addition.second = armnn_py_fixed_point_of(second / common);
    addition.sum = armnn_py_fixed_point_of(common / ((1 << addition.left_shift) * (double)layer->outputs[0].scale));
    return addition;
}

typedef struct armnn_py_limits {
    int32_t min;
    int32_t max;
} armnn_py_limits;

/* For armnn_py_clamp_limits: the stored value nearest to a real one, with ties away from the offset. */
static inline int32_t armnn_py_stored_(const armnn_py_tensor *tensor, double real, armnn_py_limits type) {
    const float quotient = (float)real / tensor->scale;
    const double steps = (double)quotient;
    if (steps <= (double)type.min - tensor->offset) return type.min;
    if (!(steps < (double)type.max - tensor->offset)) return type.max;
    return (int32_t)((int64_t)(steps < 0 ? steps - 0.5 : steps + 0.5) + tensor->offset);
}

/* What a quantized or Signed32 output may hold: its type's range, narrowed by any clamp_min and clamp_max. */
static inline armnn_py_limits armnn_py_clamp_limits(const armnn_py_layer *layer) {
    const armnn_py_tensor *output = &layer->outputs[0];
    const armnn_py_field *low = armnn_py_find(layer, "clamp_min"), *high = armnn_py_find(layer, "clamp_max");
    armnn_py_limits type = {INT32_MIN, INT32_MAX}, limits;
    switch (output->data_type) {
    case ARMNN_PY_QASYMMU8: type.min = 0, type.max = UINT8_MAX; break;
    case ARMNN_PY_QASYMMS8:
    case ARMNN_PY_QSYMMS8: type.min = INT8_MIN, type.max = INT8_MAX; break;
    case ARMNN_PY_QSYMMS16: type.min = INT16_MIN, type.max = INT16_MAX; break;
    case ARMNN_PY_QSYMMS4: type.min = -8, type.max = 7; break;
    case ARMNN_PY_QASYMMU4: type.min = 0, type.max = 15; break;
    default: break;
    }
    limits.min = low ? armnn_py_stored_(output, low->floats[0], type) : type.min;
    limits.max = high ? armnn_py_stored_(output, high->floats[0], type) : type.max;
    return limits;
}

#ifdef __cplusplus
}
#endif
#endif
