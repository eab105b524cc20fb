"""The bugs of docs/runtimes/jax.md, shown without armnn-py."""

import sys

if not sys.flags.safe_path:
    del sys.path[0]  # this folder, or this file would be imported in place of the runtime

import jax
import jax.numpy as jnp
from jax import lax

print("JAX", jax.__version__, jax.default_backend())

for count in (4095, 4096):
    print(f"max of {count} ones with a NaN among them: right nan, returned", jnp.ones(count).at[1].set(jnp.nan).max())
    print("min, likewise:", jnp.ones(count).at[1].set(jnp.nan).min())
for side in (32, 64):
    y = lax.reduce_window(jnp.ones((side, side)).at[1, 0].set(jnp.nan), -jnp.inf, lax.max, (2, 2), (2, 2), "VALID")
    print(f"2x2 max pooling of {side}x{side}, a window with a NaN: right nan, returned", y[0, 0])
for count in (4095, 4096):
    y = lax.reduce_window(jnp.ones((count, 1)), 0.0, lax.add, (1, 2), (1, 2), ((0, 0), (0, 1)))
    print(f"{count} rows of one 1, each summed with one element of padding: right 1.0, returned", y[0, 0])

x = jnp.full(2, 2e38)
print("[2e38, 2e38] / [1e38, 1e38]: right [2. 2.], returned", x / jnp.full(2, 1e38))
print("[2e38, 2e38] / 1e38: right [2. 2.], returned", x / 1e38)
print(
    "a 2x2 of 2e38 // a column of 1e38: right 2.0, returned", (jnp.full((2, 2), 2e38) // jnp.full((2, 1), 1e38))[0, 0]
)

y = jax.image.resize(jnp.ones((8, 8)).at[0, 0].set(jnp.inf), (16, 16), "bilinear")
print("8x8 ones resized, with inf in one corner; the opposite corner: right 1.0, returned", y[-1, -1])

x = jnp.int32(2**24 + 2**16 + 1)  # just over halfway from 16777216 to 16908288
print(f"{x} to BFloat16: right 16908288, returned {int(x.astype(jnp.bfloat16))}")
x = jnp.int32(3 * 2**23 - 1)  # just under halfway from 2^24 to 2^25
print(f"{x} to Float8E8M0: right 16777216, returned {int(x.astype(jnp.float8_e8m0fnu).astype(jnp.float32))}")
code = jnp.float32(1.01 * 2**-127).astype(jnp.float8_e8m0fnu).view(jnp.uint8)
print(f"1.01 * 2^-127 to Float8E8M0: right code 0, returned code {code}")
print("6 in Float4E2M1 to int32: right 6, returned", jnp.array(6, jnp.float4_e2m1fn).astype(jnp.int32))

print("2.04e-38 // -2.02e-38: right -2, returned", jnp.floor_divide(2.04e-38, -2.02e-38))
print("inf // 2: the floor of the quotient is inf, returned", jnp.floor_divide(jnp.inf, 2))
print("-1 // inf: the floor of the quotient is -0, returned", jnp.floor_divide(-1, jnp.inf))
