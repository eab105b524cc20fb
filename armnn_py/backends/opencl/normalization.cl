// One work item for each element of [outer, channels, inner].
kernel void batch_normalization(INPUT(source), INPUT(mean), INPUT(variance), INPUT(beta), INPUT(gamma), OUTPUT(target),
                                long count, long channels, long inner, float eps) {
    long at = get_global_id(0);
    if (at >= count) return;
    long channel = at / inner % channels;
    float scale = LOAD(gamma, channel) / sqrt(LOAD(variance, channel) + eps);
    STORE(target, at, (LOAD(source, at) - LOAD(mean, channel)) * scale + LOAD(beta, channel));
}

// One work item for each row of [outer, length, inner], here and in the next kernel.
kernel void instance_normalization(INPUT(source), OUTPUT(target), long rows, long length, long inner, float gamma,
                                   float beta, float eps) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long first = row / inner * length * inner + row % inner, end = first + length * inner;

    float total = 0.0f, squares = 0.0f;
    for (long at = first; at < end; at += inner) total += LOAD(source, at);
    float mean = total / length;
    for (long at = first; at < end; at += inner) {
        float deviation = LOAD(source, at) - mean;
        squares += deviation * deviation;
    }
    float scale = gamma / sqrt(squares / length + eps);
    for (long at = first; at < end; at += inner) STORE(target, at, (LOAD(source, at) - mean) * scale + beta);
}

kernel void l2_normalization(INPUT(source), OUTPUT(target), long rows, long length, long inner, float eps) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long first = row / inner * length * inner + row % inner, end = first + length * inner;

    float squares = 0.0f;
    for (long at = first; at < end; at += inner) {
        float x = LOAD(source, at);
        squares += x * x;
    }
    float norm = sqrt(squares < eps ? eps : squares);
    for (long at = first; at < end; at += inner) STORE(target, at, LOAD(source, at) / norm);
}

// One work item for each element of [outer, height, width, inner].
kernel void local_normalization(INPUT(source), OUTPUT(target), long count, long height, long width, long inner,
                                long radius, float alpha, float beta, float k) {
    long at = get_global_id(0);
    if (at >= count) return;
    long x = at / inner % width, y = at / inner / width % height;

    float squares = 0.0f;
    for (long down = -min(radius, y); down <= min(radius, height - 1 - y); down++) {
        for (long right = -min(radius, x); right <= min(radius, width - 1 - x); right++) {
            float neighbour = LOAD(source, at + (down * width + right) * inner);
            squares += neighbour * neighbour;
        }
    }
    STORE(target, at, LOAD(source, at) / pow(k + alpha * squares, beta));
}

// One work item for each row. The scale and the bias are views, in which a stride is 0 where they repeat.
kernel void layer_normalization(INPUT(source), INPUT(scale), INPUT(bias), OUTPUT(target), OUTPUT(means), OUTPUT(inverses),
                                long rows, long length, long8 scale_shape, long8 scale_strides, long8 bias_shape,
                                long8 bias_strides, float epsilon, long has_bias, long with_statistics) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long first = row * length, end = first + length;

    float total = 0.0f, squares = 0.0f;
    for (long at = first; at < end; at++) total += LOAD(source, at);
    float mean = total / length;
    for (long at = first; at < end; at++) {
        float deviation = LOAD(source, at) - mean;
        squares += deviation * deviation;
    }
    float inverse = 1.0f / sqrt(squares / length + epsilon);
    if (with_statistics) {
        STORE(means, row, mean);
        STORE(inverses, row, inverse);
    }
    for (long at = first; at < end; at++) {
        long in_scale = locate(at, 0, scale_shape, scale_strides), in_bias = locate(at, 0, bias_shape, bias_strides);
        float scaled = (LOAD(source, at) - mean) * inverse * LOAD(scale, in_scale);
        STORE(target, at, has_bias ? scaled + LOAD(bias, in_bias) : scaled);
    }
}

kernel void rms_normalization(INPUT(source), INPUT(scale), OUTPUT(target), long rows, long length, long8 scale_shape,
                              long8 scale_strides, float epsilon, long has_scale) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long first = row * length, end = first + length;

    float squares = 0.0f;
    for (long at = first; at < end; at++) {
        float x = LOAD(source, at);
        squares += x * x;
    }
    float inverse = 1.0f / sqrt(squares / length + epsilon);
    for (long at = first; at < end; at++) {
        float gain = has_scale ? LOAD(scale, locate(at, 0, scale_shape, scale_strides)) : 1.0f;
        STORE(target, at, LOAD(source, at) * inverse * gain);
    }
}

// Runs the statement with `channel` and `at` on each element of the work item's group.
#define FOR_THE_GROUP(statement) \
    for (long channel = row % groups * members; channel < (row % groups + 1) * members; channel++) { \
        for (long pixel = 0; pixel < pixels; pixel++) { \
            long at = sample + channel * channel_stride + pixel * pixel_stride; \
            statement; \
        } \
    }

// One work item for each group of each sample.
kernel void group_normalization(INPUT(source), INPUT(scale), INPUT(bias), OUTPUT(target), long rows, long groups,
                                long members, long pixels, long channel_stride, long pixel_stride, float epsilon) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long length = members * pixels, sample = row / groups * groups * length;

    float total = 0.0f, squares = 0.0f;
    FOR_THE_GROUP(total += LOAD(source, at));
    float mean = total / length;
    FOR_THE_GROUP(float deviation = LOAD(source, at) - mean; squares += deviation * deviation);
    float inverse = 1.0f / sqrt(squares / length + epsilon);
    FOR_THE_GROUP(STORE(target, at, (LOAD(source, at) - mean) * inverse * LOAD(scale, channel) + LOAD(bias, channel)));
}
