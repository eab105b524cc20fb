/* Makes a program of a C backend, which serves armnn-py's cases over a stream of bytes. SPDX-License-Identifier: MIT
 *
 *     cc -static -I"$(armnn-py include-dir)" mine.c "$(armnn-py include-dir)/armnn_py_runner.c" -o runner
 *     armnn-py test --backend 'exec:./runner'
 *
 * -DARMNN_PY_ARENA_BYTES=N  Use a static array of N bytes, and no heap. A case that does not fit is declined.
 * -DARMNN_PY_OWN_IO         You define armnn_py_read() and armnn_py_write(), in place of standard input and output.
 * -DARMNN_PY_OWN_MAIN       You define main(), and call armnn_py_serve() from it.
 *
 * docs/boards.md is the guide, and docs/reference/wire-format.md gives the messages.
 */
#if !defined(ARMNN_PY_OWN_IO) && defined(__unix__)
#define HAS_POSIX
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif
#include <poll.h>
#include <signal.h>
#include <unistd.h>
#endif

#include <stdlib.h>

#include "armnn_py.h"

/* The address of any of these is NULL if the backend does not define it. */
#pragma weak armnn_py_start
#pragma weak armnn_py_supports
#pragma weak armnn_py_prepare
#pragma weak armnn_py_release
#pragma weak armnn_py_features
#pragma weak armnn_py_id

typedef char floats_must_have_32_bits_and_doubles_64[sizeof(float) == 4 && sizeof(double) == 8 ? 1 : -1];

enum { WIRE_VERSION = 1 };
enum { GREET = 1, START, SUPPORTS, PREPARE, EXECUTE, RELEASE };
enum { ANSWERED, BOOTED, DAMAGED, NO_ROOM };
enum { TEXT, FLOATS, INTS };
enum { END = 0xC0, ESCAPE = 0xDB, ESCAPED_END = 0xDC, ESCAPED_ESCAPE = 0xDD };
enum { ALIGNMENT = 64, NARROWEST_BAND = 64, WIDEST_BAND = 16384 };
#define MOST_SLACK (UINT64_C(1) << 24)
#define MOST_BYTES (UINT64_C(1) << 46) /* of a tensor: the sum of 2^17 of them cannot overflow */

static uint64_t rounded_up(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; }

/* ---- Standard input and output ---- */

#ifndef ARMNN_PY_OWN_IO
static FILE *requests, *replies;

int armnn_py_read(void) { return getc(requests); }

void armnn_py_write(const uint8_t *bytes, size_t count) {
    fwrite(bytes, 1, count, replies);
    fflush(replies);
}

#ifdef HAS_POSIX
/* When ssh or adb goes away, nothing ends the program that it started, so a kernel that hangs would spin for ever. */
static void end_with_the_connection(void) {
    const pid_t runner = getpid();
    int life[2];
    if (pipe(life) != 0) return;
    if (fork() == 0) {
        struct pollfd watched[2] = {{life[0], POLLIN, 0}, {fileno(replies), 0, 0}};
        close(life[1]);
        if (poll(watched, 2, -1) > 0 && !watched[0].revents && !(watched[1].revents & POLLNVAL)) kill(runner, SIGKILL);
        _exit(0);
    }
    close(life[0]);
}
#endif

static void open_streams(void) {
    requests = stdin, replies = stdout;
    fflush(stdout);
    setvbuf(stdout, NULL, _IONBF, 0); /* or a crash would lose what the kernel printed */
#ifdef HAS_POSIX
    /* Out of the backend's reach, since a thread of its own may print in the middle of a reply. */
    replies = fdopen(dup(STDOUT_FILENO), "wb");
    if (!replies || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) replies = stdout;
    end_with_the_connection();
#endif
}
#else
static void open_streams(void) {}
#endif

/* ---- Memory ---- */

#ifdef ARMNN_PY_ARENA_BYTES
/* What is taken from the arena is a list of blocks, in the order of their addresses. */
typedef struct block {
    struct block *next;
    size_t size;
} block;
enum { BLOCK_HEAD = 16 };

static uint64_t armnn_py_arena[(ARMNN_PY_ARENA_BYTES) / 8];
static const uint64_t arena_bytes = sizeof armnn_py_arena;
static block *blocks;

static void *take(uint64_t bytes) {
    const uint64_t size = BLOCK_HEAD + rounded_up(bytes, 8);
    uint8_t *gap = (uint8_t *)armnn_py_arena;
    for (block **link = &blocks;; link = &(*link)->next) {
        const uint8_t *gap_end = *link ? (uint8_t *)*link : (uint8_t *)armnn_py_arena + sizeof armnn_py_arena;
        if ((uint64_t)(gap_end - gap) >= size) {
            block *taken = (block *)(void *)gap;
            taken->next = *link, taken->size = (size_t)size;
            *link = taken;
            return gap + BLOCK_HEAD;
        }
        if (!*link) return NULL;
        gap = (uint8_t *)*link + (*link)->size;
    }
}

static void give_back(void *memory) {
    for (block **link = &blocks; *link; link = &(*link)->next) {
        if ((uint8_t *)*link + BLOCK_HEAD != memory) continue;
        *link = (*link)->next;
        return;
    }
}
#else
static const uint64_t arena_bytes = 0;
static void *take(uint64_t bytes) { return bytes <= SIZE_MAX / 2 ? malloc((size_t)bytes) : NULL; }
static void give_back(void *memory) { free(memory); }
#endif

/* ---- Frames ---- */

#define CRC_START UINT32_C(0xFFFFFFFF)
#define CRC_RESIDUE UINT32_C(0xDEBB20E3) /* what any bytes leave if their own CRC-32 follows them */

static uint32_t crc_table[256];

static void make_crc_table(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? UINT32_C(0xEDB88320) : 0);
        crc_table[byte] = crc;
    }
}

static uint32_t crc_step(uint32_t crc, uint8_t byte) { return crc >> 8 ^ crc_table[(crc ^ byte) & 0xFF]; }

static struct {
    uint32_t crc, tag;
    int has_ended, is_malformed, is_last;
} request;

/* The request's next byte, or -1 at its end. */
static int next_byte(void) {
    if (request.has_ended) return -1;
    int byte = armnn_py_read();
    const int is_escaped = byte == ESCAPE;
    if (is_escaped) byte = armnn_py_read();
    if (byte < 0 || byte == END) {
        request.has_ended = 1, request.is_last = byte < 0;
        return -1;
    }
    if (is_escaped) byte = byte == ESCAPED_END ? END : ESCAPE;
    request.crc = crc_step(request.crc, (uint8_t)byte);
    return byte;
}

static int require(int condition) {
    if (!condition) request.is_malformed = 1;
    return !request.is_malformed;
}

static uint64_t get(int bytes) {
    uint64_t number = 0;
    for (int i = 0, byte; i < bytes && require((byte = next_byte()) >= 0); i++) number |= (uint64_t)byte << 8 * i;
    return number;
}

/* Reads to the request's end, and gives the number of bytes that were left. */
static uint64_t skip_rest(void) {
    uint64_t left = 0;
    while (next_byte() >= 0) left++;
    return left;
}

static int is_intact(void) { return require(request.crc == CRC_RESIDUE); }

/* The backend is called only after this, and so never sees a damaged request. */
static int is_complete(void) { return require(skip_rest() == 4) && is_intact(); }

static struct {
    uint32_t crc;
    size_t count;
    uint8_t bytes[512];
} reply;

static void flush(void) {
    armnn_py_write(reply.bytes, reply.count);
    reply.count = 0;
}

static void emit(uint8_t byte) {
    if (reply.count == sizeof reply.bytes) flush();
    reply.bytes[reply.count++] = byte;
}

static void emit_mark(const char *mark) {
    while (*mark) emit((uint8_t)*mark++);
}

static void put_byte(uint8_t byte) {
    reply.crc = crc_step(reply.crc, byte);
    if (byte == END || byte == ESCAPE) emit(ESCAPE);
    emit(byte == END ? (uint8_t)ESCAPED_END : byte == ESCAPE ? (uint8_t)ESCAPED_ESCAPE : byte);
}

static void put(uint64_t number, int bytes) {
    for (int i = 0; i < bytes; i++) put_byte((uint8_t)(number >> 8 * i));
}

static void put_text(const char *text, size_t most) {
    size_t length = 0;
    while (text && length < most && text[length]) length++;
    put(length, 4);
    for (size_t i = 0; i < length; i++) put_byte((uint8_t)text[i]);
}

static void begin_reply(uint8_t outcome) {
    emit_mark("\300ann\301");
    reply.crc = CRC_START;
    put(request.tag, 4);
    put_byte(outcome);
}

static void end_reply(void) {
    put(~reply.crc, 4);
    emit_mark("\301ann\300");
    flush();
}

/* For a request that was not acted on. It was either damaged, or too large. */
static void refuse(void) {
    skip_rest();
    begin_reply(is_intact() ? NO_ROOM : DAMAGED);
    if (!request.is_malformed) put(arena_bytes, 8);
}

/* ---- Layers ---- */

/* What the runner keeps beside each tensor. */
typedef struct watch {
    uint32_t crc;
    uint32_t reach[2]; /* how far the kernel wrote into the band before the tensor, and into that after it */
    uint8_t guard, element_size, is_sent_back;
} watch;

/* All that it points to follows it in the same allocation. */
typedef struct held {
    armnn_py_layer layer;
    armnn_py_tensor *tensors; /* the inputs, and then the outputs */
    watch *watches;
    struct held *next;
    uint32_t number, num_tensors;
} held;

static held *prepared;
static struct {
    uint8_t *next;
    uint64_t left;
} pool;

/* NULL if the request is malformed. */
static void *carve(uint64_t count, uint64_t size) {
    const uint64_t bytes = rounded_up(count * size, 8);
    if (!require(bytes <= pool.left)) return NULL;
    pool.next += bytes, pool.left -= bytes;
    return pool.next - bytes;
}

static const char *get_text(void) {
    const uint64_t length = get(4);
    char *text = (char *)carve(length + 1, 1);
    for (uint64_t i = 0; i < length && !request.is_malformed; i++) text[i] = (char)get(1);
    if (text) text[length] = 0;
    return text;
}

static float get_float(void) {
    const uint32_t bits = (uint32_t)get(4);
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static void get_field(armnn_py_field *field) {
    memset(field, 0, sizeof *field);
    field->name = get_text();
    field->width = 1;
    const uint64_t kind = get(1);
    if (kind == TEXT) {
        field->text = get_text();
        return;
    }
    const uint64_t count = get(4), width = get(4);
    require(kind <= INTS && width > 0 && count % width == 0);
    double *floats = (double *)carve(count, 8);
    int64_t *ints = kind == INTS ? (int64_t *)carve(count, 8) : NULL;
    for (uint64_t i = 0; i < count && !request.is_malformed; i++) {
        const uint64_t bits = get(8);
        if (ints) floats[i] = (double)(ints[i] = (int64_t)bits);
        else memcpy(&floats[i], &bits, sizeof bits);
    }
    field->ints = ints, field->floats = floats, field->count = (int64_t)count, field->width = (int64_t)width;
}

static void get_tensor(armnn_py_tensor *tensor, watch *watched) {
    memset(tensor, 0, sizeof *tensor);
    tensor->data_type = (int32_t)get(4);
    const uint8_t size = watched->element_size = (uint8_t)get(1);
    tensor->scale = get_float();
    tensor->offset = (int32_t)get(4);
    const int32_t axis = tensor->quantization_dim = (int32_t)get(4), rank = tensor->rank = (int32_t)get(1);
    require((size == 1 || size == 2 || size == 4 || size == 8) && axis >= -1 && axis < rank);
    int64_t *shape = (int64_t *)carve((uint64_t)rank, 8);
    uint64_t bytes = size;
    for (int32_t i = 0; i < rank && !request.is_malformed; i++) {
        const uint64_t extent = get(8);
        if (require(extent > 0 && extent <= MOST_BYTES / bytes)) shape[i] = (int64_t)extent, bytes *= extent;
    }
    const int32_t bits = armnn_py_packed_bits(tensor->data_type);
    if (!require(!bits || size == 1)) return;
    tensor->shape = shape, tensor->num_elements = (int64_t)(bytes / size);
    tensor->num_bytes = bits ? (tensor->num_elements * bits + 7) / 8 : (int64_t)bytes;
    if (axis < 0) return;
    float *scales = (float *)carve((uint64_t)shape[axis], 4);
    for (int64_t i = 0; i < shape[axis] && !request.is_malformed; i++) scales[i] = get_float();
    tensor->scales = scales;
}

/* NULL if it is damaged or too large. */
static held *get_layer(void) {
    const uint64_t num_fields = get(2), num_inputs = get(2), num_tensors = num_inputs + get(2);
    pool.left = get(4) + rounded_up(sizeof(held), 8) + rounded_up(num_fields * sizeof(armnn_py_field), 8) +
                rounded_up(num_tensors * sizeof(armnn_py_tensor), 8) + rounded_up(num_tensors * sizeof(watch), 8);
    if (request.is_malformed || !(pool.next = (uint8_t *)take(pool.left))) return NULL;
    held *it = (held *)carve(1, sizeof(held));
    memset(it, 0, sizeof *it);
    armnn_py_field *fields = (armnn_py_field *)carve(num_fields, sizeof *fields);
    it->tensors = (armnn_py_tensor *)carve(num_tensors, sizeof *it->tensors);
    it->watches = (watch *)carve(num_tensors, sizeof *it->watches);
    it->num_tensors = (uint32_t)num_tensors;
    it->layer.fields = fields, it->layer.num_fields = (int32_t)num_fields;
    it->layer.inputs = it->tensors, it->layer.num_inputs = (int32_t)num_inputs;
    it->layer.outputs = it->tensors + num_inputs, it->layer.num_outputs = (int32_t)(num_tensors - num_inputs);
    it->layer.type = get_text();
    for (uint64_t i = 0; i < num_fields && !request.is_malformed; i++) get_field(&fields[i]);
    for (uint64_t i = 0; i < num_tensors && !request.is_malformed; i++) get_tensor(&it->tensors[i], &it->watches[i]);
    if (is_complete()) return it;
    give_back(it);
    return NULL;
}

/* The link to the prepared layer whose number comes next in the request. */
static held **get_prepared(void) {
    const uint64_t number = get(4);
    held **link = &prepared;
    while (*link && (*link)->number != number) link = &(*link)->next;
    require(*link != NULL);
    return link;
}

static void release(held **link) {
    held *it = *link;
    *link = it->next;
    if (armnn_py_release) armnn_py_release(&it->layer);
    give_back(it);
}

static armnn_py_status call(armnn_py_status (*function)(armnn_py_layer *), armnn_py_layer *layer) {
    layer->misread[0] = layer->reason[0] = 0;
    return function ? function(layer) : (armnn_py_status)ARMNN_PY_OK;
}

static void reply_with(armnn_py_status status, const armnn_py_layer *layer) {
    begin_reply(ANSWERED);
    put((uint32_t)status, 4);
    put_text(layer->misread, sizeof layer->misread);
    put_text(layer->reason, sizeof layer->reason);
}

/* ---- Tensors' data ---- */

static uint64_t span(const armnn_py_tensor *tensor, uint32_t band) {
    return band + rounded_up((uint64_t)tensor->num_bytes, ALIGNMENT) + band;
}

/* Memory for all of a layer's tensors, each between the widest guard bands that fit. NULL if none do. */
static uint8_t *take_room(const held *it, uint32_t *band) {
    for (*band = WIDEST_BAND; *band >= NARROWEST_BAND; *band /= 2) {
        uint64_t bytes = ALIGNMENT;
        for (uint32_t i = 0; i < it->num_tensors; i++) bytes += span(&it->tensors[i], *band);
        /* Unwatched slack, so that a kernel which mistakes the element size spares the heap's own records. */
        if (!arena_bytes && *band == WIDEST_BAND) bytes += bytes < MOST_SLACK / 8 ? 8 * bytes : MOST_SLACK;
        uint8_t *room = (uint8_t *)take(bytes);
        if (room) return room;
    }
    return NULL;
}

static int fits(const held *it) {
    uint32_t band;
    uint8_t *room = take_room(it, &band);
    const int found = room != NULL;
    give_back(room);
    return found;
}

/* Byte i on the wire, which is little-endian, is byte i ^ this in memory. */
static size_t byte_order(const watch *watched) {
    const uint16_t one = 1;
    return *(const uint8_t *)&one ? 0 : watched->element_size - 1u;
}

static uint32_t crc_of(const armnn_py_tensor *tensor) {
    uint32_t crc = CRC_START;
    for (size_t i = 0; i < (size_t)tensor->num_bytes; i++) crc = crc_step(crc, ((const uint8_t *)tensor->data)[i]);
    return crc;
}

static void get_data(const armnn_py_tensor *tensor, watch *watched, uint32_t band) {
    uint8_t *data = (uint8_t *)tensor->data;
    const size_t bytes = (size_t)tensor->num_bytes, order = byte_order(watched);
    watched->guard = (uint8_t)get(1);
    const int is_one_byte = get(1) != 0;
    if (is_one_byte) memset(data, (int)get(1), bytes);
    for (size_t i = 0; i < bytes && !is_one_byte && !request.is_malformed; i++) data[i ^ order] = (uint8_t)get(1);
    memset(data - band, watched->guard, band);
    memset(data + bytes, watched->guard, band);
}

static void inspect(const armnn_py_tensor *tensor, watch *watched, uint32_t band, int is_input) {
    const uint8_t *start = (const uint8_t *)tensor->data, *end = start + tensor->num_bytes;
    uint32_t before = band, after = band;
    while (before && *(start - before) == watched->guard) before--;
    while (after && end[after - 1] == watched->guard) after--;
    watched->reach[0] = before, watched->reach[1] = after;
    watched->is_sent_back = !is_input || crc_of(tensor) != watched->crc;
}

static void put_data(const armnn_py_tensor *tensor, const watch *watched) {
    const size_t bytes = watched->is_sent_back ? (size_t)tensor->num_bytes : 0, order = byte_order(watched);
    put(watched->reach[0], 4);
    put(watched->reach[1], 4);
    put_byte(watched->is_sent_back);
    for (size_t i = 0; i < bytes; i++) put_byte(((const uint8_t *)tensor->data)[i ^ order]);
}

/* ---- Requests. Each gives 0 if it has not begun a reply. ---- */

static int greet(void) {
    skip_rest();
    if (!is_intact()) return 0;
    while (prepared) release(&prepared); /* a board outlives its connections */
    const int32_t version = armnn_py_abi_version();
    begin_reply(ANSWERED);
    put(WIRE_VERSION, 4);
    put((uint32_t)version, 4);
    put_text(armnn_py_id, 1024);
    put_text(armnn_py_features, 4096);
    return 1;
}

static int start(void) {
    armnn_py_backend backend = {NULL, NULL, NULL, 0};
    if (!is_complete()) return 0;
    const armnn_py_status status = armnn_py_start ? armnn_py_start(&backend) : (armnn_py_status)ARMNN_PY_OK;
    const int32_t count = status == ARMNN_PY_OK && backend.num_conventions > 0 ? backend.num_conventions : 0;
    begin_reply(ANSWERED);
    put((uint32_t)status, 4);
    put_text(backend.device, 4096);
    put_text(backend.reason, 4096);
    put((uint32_t)count, 4);
    for (int32_t i = 0; i < count; i++) {
        const armnn_py_convention *row = &backend.conventions[i];
        const char *const texts[4] = {row->name, row->value, row->layers, row->data_types};
        for (int j = 0; j < 4; j++) put_text(texts[j], SIZE_MAX);
    }
    return 1;
}

static int supports(void) {
    held *it = get_layer();
    if (!it) return 0;
    const armnn_py_status status = call(armnn_py_supports, &it->layer);
    const int is_answered = status != ARMNN_PY_OK || it->layer.misread[0] || fits(it);
    if (is_answered) reply_with(status, &it->layer);
    give_back(it);
    return is_answered;
}

static int prepare(void) {
    const uint32_t number = (uint32_t)get(4);
    held *it = get_layer();
    if (!it) return 0;
    const armnn_py_status status = call(armnn_py_prepare, &it->layer);
    reply_with(status, &it->layer);
    if (status == ARMNN_PY_OK) it->number = number, it->next = prepared, prepared = it;
    else give_back(it);
    return 1;
}

static int execute(void) {
    held *it = *get_prepared();
    uint32_t band;
    uint8_t *room = request.is_malformed ? NULL : take_room(it, &band);
    if (!room) return 0;
    const uint32_t num_inputs = (uint32_t)it->layer.num_inputs;
    uint8_t *place = room + (ALIGNMENT - (uintptr_t)room % ALIGNMENT) % ALIGNMENT;
    for (uint32_t i = 0; i < it->num_tensors && !request.is_malformed; i++) {
        it->tensors[i].data = place + band;
        place += span(&it->tensors[i], band);
        get_data(&it->tensors[i], &it->watches[i], band);
    }
    const int is_answered = is_complete();
    if (is_answered) {
        for (uint32_t i = 0; i < num_inputs; i++) it->watches[i].crc = crc_of(&it->tensors[i]);
        const armnn_py_status status = call(armnn_py_execute, &it->layer);
        const uint32_t num_results = status == ARMNN_PY_OK ? it->num_tensors : 0;
        /* All the slow work comes first, since a reply that pauses counts as broken off. */
        for (uint32_t i = 0; i < num_results; i++) inspect(&it->tensors[i], &it->watches[i], band, i < num_inputs);
        reply_with(status, &it->layer);
        if (status == ARMNN_PY_OK) put(band, 4);
        for (uint32_t i = 0; i < num_results; i++) put_data(&it->tensors[i], &it->watches[i]);
    }
    for (uint32_t i = 0; i < it->num_tensors; i++) it->tensors[i].data = NULL;
    give_back(room);
    return is_answered;
}

static int release_one(void) {
    held **link = get_prepared();
    if (!is_complete()) return 0;
    release(link);
    begin_reply(ANSWERED);
    return 1;
}

static int answer(int command) {
    switch (command) {
    case GREET: return greet();
    case START: return start();
    case SUPPORTS: return supports();
    case PREPARE: return prepare();
    case EXECUTE: return execute();
    case RELEASE: return release_one();
    default: return require(0);
    }
}

void armnn_py_serve(void) {
    make_crc_table();
    open_streams();
    memset(&request, 0, sizeof request);
    begin_reply(BOOTED); /* so that a board which is reset in a case says so at once */
    end_reply();
    while (!request.is_last) {
        request.crc = CRC_START, request.has_ended = request.is_malformed = 0;
        const int command = next_byte();
        if (command < 0) continue;
        request.tag = (uint32_t)get(4);
        if (!answer(command)) refuse();
        end_reply();
    }
    while (prepared) release(&prepared);
}

#ifndef ARMNN_PY_OWN_MAIN
int main(void) {
    armnn_py_serve();
    return 0;
}
#endif
