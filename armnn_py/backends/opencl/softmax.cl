// One work item for each row of [outer, length, inner].
kernel void softmax(INPUT(source), OUTPUT(target), long rows, long length, long inner, float beta, long takes_log) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long first = row / inner * length * inner + row % inner, end = first + length * inner;

    float largest = -INFINITY, total = 0.0f;
    for (long at = first; at < end; at += inner) largest = fmax(largest, LOAD(source, at));
    for (long at = first; at < end; at += inner) total += exp((LOAD(source, at) - largest) * beta);
    for (long at = first; at < end; at += inner) {
        float shifted = (LOAD(source, at) - largest) * beta;
        STORE(target, at, takes_log ? shifted - log(total) : exp(shifted) / total);
    }
}
