// One work item for each row of [outer, length, inner].
kernel void cum_sum(INPUT(source), OUTPUT(target), long rows, long length, long inner, long exclusive, long reverse) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long at = row / inner * length * inner + row % inner + (reverse ? length - 1 : 0) * inner;
    long step = reverse ? -inner : inner;
#define RUNNING_SUM(sum_type, load, store, type)                                    \
    sum_type sum = 0;                                                               \
    NOT_UNROLLED for (long index = 0; index < length; index++, at += step) {        \
        sum_type before = sum;                                                      \
        sum += load(source, at, type);                                              \
        store(target, at, type, exclusive ? before : sum);                          \
    }
    switch (source_type) {
        WITH(Float32, RUNNING_SUM(float, load_float, store_float, type))
        WITH(Float16, RUNNING_SUM(float, load_float, store_float, type))
        WITH(BFloat16, RUNNING_SUM(float, load_float, store_float, type))
        default: { RUNNING_SUM(ulong, load_integer, store_integer, source_type) }  // unsigned, so that it may wrap
    }
}
