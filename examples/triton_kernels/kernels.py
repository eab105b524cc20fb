"""Softmax, RMS normalization, two products and attention in Triton. They take contiguous PyTorch tensors."""

import torch
import triton
import triton.language as tl

LOWEST = tl.constexpr(-3.4028234663852886e38)  # a maximum that starts at -inf would meet -inf - -inf


@triton.jit
def softmax_kernel(x, out, length, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * length
    largest, total = tl.full([], LOWEST, tl.float32), 0.0
    for start in range(0, length, BLOCK):
        at = start + tl.arange(0, BLOCK)
        logits = tl.load(x + row + at, at < length, other=float("-inf")).to(tl.float32)
        risen = tl.maximum(largest, tl.max(logits))
        total = total * tl.exp(largest - risen) + tl.sum(tl.exp(logits - risen))
        largest = risen
    for start in range(0, length, BLOCK):
        at = start + tl.arange(0, BLOCK)
        shares = tl.exp(tl.load(x + row + at, at < length).to(tl.float32) - largest) / total
        tl.store(out + row + at, shares, at < length)


def softmax(x):
    out = torch.empty_like(x)
    softmax_kernel[(x.numel() // x.shape[-1],)](x, out, x.shape[-1], BLOCK=1024)
    return out


@triton.jit
def rms_norm_kernel(x, weight, out, length, epsilon, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * length
    squares = tl.zeros([BLOCK], tl.float32)
    for start in range(0, length, BLOCK):
        at = start + tl.arange(0, BLOCK)
        values = tl.load(x + row + at, at < length, other=0.0).to(tl.float32)
        squares += values * values
    factor = tl.rsqrt(tl.sum(squares) / length + epsilon)
    for start in range(0, length, BLOCK):
        at = start + tl.arange(0, BLOCK)
        normal = tl.load(x + row + at, at < length).to(tl.float32) * factor
        tl.store(out + row + at, normal * tl.load(weight + at, at < length).to(tl.float32), at < length)


def rms_norm(x, weight, epsilon):
    out = torch.empty_like(x)
    rms_norm_kernel[(x.numel() // x.shape[-1],)](x, weight, out, x.shape[-1], epsilon, BLOCK=1024)
    return out


@triton.jit
def load_tile(matrix, rows, columns, height, width):
    """What lies outside the matrix is zero."""
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    return tl.load(matrix + rows[:, None] * width + columns[None, :], inside, other=0.0)


@triton.jit
def store_tile(matrix, rows, columns, height, width, tile):
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    tl.store(matrix + rows[:, None] * width + columns[None, :], tile, inside)


@triton.jit
def place_of_tile(M, N, TILE: tl.constexpr):
    """The number of this program's matrix, and its rows and columns in it."""
    across, down, number = tl.cdiv(N, TILE), tl.cdiv(M, TILE), tl.program_id(0)
    rows = number // across % down * TILE + tl.arange(0, TILE)
    return (number // (across * down)).to(tl.int64), rows, number % across * TILE + tl.arange(0, TILE)


@triton.jit
def matmul_kernel(a, b, out, M, N, K, TILE: tl.constexpr, STEP: tl.constexpr):
    matrix, rows, columns = place_of_tile(M, N, TILE)
    sums = tl.zeros([TILE, TILE], tl.float32)
    for start in range(0, K, STEP):
        inner = start + tl.arange(0, STEP)
        left = load_tile(a + matrix * M * K, rows, inner, M, K)
        right = load_tile(b + matrix * K * N, inner, columns, K, N)
        sums = tl.dot(left, right, sums, input_precision="ieee")
    store_tile(out + matrix * M * N, rows, columns, M, N, sums)


def matmul(a, b):
    """Of [..., M, K] and [..., K, N]."""
    (M, K), N = a.shape[-2:], b.shape[-1]
    out = a.new_empty(*a.shape[:-1], N)
    tiles = out.numel() // (M * N) * triton.cdiv(M, 64) * triton.cdiv(N, 64)
    matmul_kernel[(tiles,)](a, b, out, M, N, K, TILE=64, STEP=32)
    return out


@triton.jit
def scaled_matmul_kernel(a, b, a_scales, b_scales, out, M, N, K, blocks, TILE: tl.constexpr, BLOCK: tl.constexpr):
    _, rows, columns = place_of_tile(M, N, TILE)
    sums = tl.zeros([TILE, TILE], tl.float32)
    for block in range(0, blocks):
        inner = block * BLOCK + tl.arange(0, BLOCK)
        # Float16 holds every FP8 value, and its tensor cores keep more bits of the sum.
        part = tl.dot(load_tile(a, rows, inner, M, K).to(tl.float16), load_tile(b, inner, columns, K, N).to(tl.float16))
        a_scale = tl.load(a_scales + rows * blocks + block, rows < M)
        b_scale = tl.load(b_scales + block * N + columns, columns < N)
        sums += part * a_scale[:, None] * b_scale[None, :]
    store_tile(out, rows, columns, M, N, sums)


def scaled_matmul(a, b, a_scales, b_scales, block_size, dtype):
    """Of FP8 matrices. Each row of `a`, and each column of `b`, has a Float32 scale for every `block_size` elements."""
    (M, K), (blocks, N) = a.shape, b_scales.shape
    out, tiles = a.new_empty(M, N, dtype=dtype), triton.cdiv(M, 64) * triton.cdiv(N, 64)
    scaled_matmul_kernel[(tiles,)](a, b, a_scales, b_scales, out, M, N, K, blocks, TILE=64, BLOCK=block_size)
    return out


@triton.jit
def attention_kernel(
    q, k, v, out, queries, keys, size, group, scale, behind, ahead, TILE: tl.constexpr, SIZE: tl.constexpr
):
    """Query i sees the keys from i - behind to i + ahead."""
    tiles = tl.cdiv(queries, TILE)
    head, first = (tl.program_id(0) // tiles).to(tl.int64), tl.program_id(0) % tiles * TILE
    rows, columns, own_keys = first + tl.arange(0, TILE), tl.arange(0, SIZE), head // group * keys * size
    asking = load_tile(q + head * queries * size, rows, columns, queries, size)
    largest, total = tl.full([TILE], LOWEST, tl.float32), tl.zeros([TILE], tl.float32)
    weighted = tl.zeros([TILE, SIZE], tl.float32)
    for start in range(tl.maximum(first - behind, 0) // TILE * TILE, tl.minimum(first + TILE + ahead, keys), TILE):
        at = start + tl.arange(0, TILE)
        asked, values = (
            load_tile(k + own_keys, at, columns, keys, size),
            load_tile(v + own_keys, at, columns, keys, size),
        )
        scores = tl.dot(asking, tl.trans(asked), input_precision="ieee") * scale
        distance = at[None, :] - rows[:, None]
        scores = tl.where((distance >= -behind) & (distance <= ahead) & (at[None, :] < keys), scores, float("-inf"))
        risen = tl.maximum(largest, tl.max(scores, 1))
        weights, kept = tl.exp(scores - risen[:, None]), tl.exp(largest - risen)
        total = total * kept + tl.sum(weights, 1)
        weighted = tl.dot(weights.to(values.dtype), values, weighted * kept[:, None], input_precision="ieee")
        largest = risen
    result = weighted / tl.where(total == 0, 1.0, total)[:, None]
    store_tile(out + head * queries * size, rows, columns, queries, size, result)


def attention(q, k, v, is_causal=False, window=-1, scale=None):
    """The last query has the position of the last key. It sees `window` keys before that one, or all of them."""
    (batch, heads, queries, size), (_, key_heads, keys, _) = q.shape, k.shape
    cached, padded = keys - queries, max(triton.next_power_of_2(size), 16)
    behind, ahead = queries if window < 0 else window - cached, cached if is_causal else keys
    out, tile = torch.empty_like(q), 64 if padded * q.itemsize <= 256 else 32
    scale = size**-0.5 if scale is None else scale
    attention_kernel[(batch * heads * triton.cdiv(queries, tile),)](
        q, k, v, out, queries, keys, size, heads // key_heads, scale, behind, ahead, TILE=tile, SIZE=padded
    )
    return out
