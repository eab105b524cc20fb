// One work item for every two elements: a pair, or two that are only copied.
kernel void rotary_embedding(INPUT(source), INPUT(cosines), INPUT(sines), INPUT(positions), OUTPUT(target), long count,
                             long heads, long sequence, long head_size, long pairs, long heads_per_token,
                             long tokens_per_sample, long table_rows, long has_positions, long interleaved, float base) {
    long head = get_global_id(0);
    if (head >= count) return;
    long pair = take_along(&head, head_size / 2), is_split = !interleaved && pair < pairs;
    long first = head * head_size + (is_split ? pair : 2 * pair), second = first + (is_split ? pairs : 1);
    float a = LOAD(source, first), b = LOAD(source, second);

    if (pair < pairs) {
        long token = head / (heads * sequence) * tokens_per_sample + head / heads_per_token % sequence;
        long position = has_positions ? load_integer(positions, token, positions_type) : token;
        float cosine, sine;
        if (base) {
            float angle = position * pow(base, (float)-pair / pairs);
            cosine = cos(angle), sine = sin(angle);
        } else {
            long at = (has_positions ? CLAMPED(position, 0L, table_rows - 1) : position) * pairs + pair;
            cosine = LOAD(cosines, at), sine = LOAD(sines, at);
        }
        float turned = a * cosine - b * sine;
        b = a * sine + b * cosine, a = turned;
    }
    STORE(target, first, a);
    STORE(target, second, b);
}
