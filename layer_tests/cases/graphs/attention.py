"""Attention and rotary embeddings, written out in their steps."""

from math import sqrt

import numpy as np

from armnn_py.layer_tests.cases.graphs.builder import Builder, Results, Value
from armnn_py.layer_tests.cases.graphs.parts import (
    multiplied,
)
from armnn_py.layer_tests.cases.graphs.patterns import FLOATS, pattern
from armnn_py.layer_tests.cases.graphs.values import distinct, fine, given, slight


@pattern(FLOATS, every=3, scaled=("scores", "queries", "both"))
def attention_steps(g: Builder, scaled: str) -> Results:
    shape = (g.batch, *[min(g.extent, 4)] * 3)
    queries, keys, values = g.input(shape, slight), g.input(shape), g.input(shape, distinct)
    keys = keys.transpose(*g.vary("keys", (0, 1, 3, 2), (0, 2, 3, 1), (0, 1, 2, 3)))
    scale = g.number("scale", 0.5, -2, row=queries)
    if scaled == "scores":
        scores = (queries @ keys).binary(g.vary("scaling", "Mul", "Div"), scale)
    else:
        scores = (queries * scale) @ (keys * scale if scaled == "both" else keys)
    size = shape[-1]
    masks = {"keys": (g.batch, 1, 1, size), "queries": (g.batch, 1, size, 1), "heads": (size, 1, size), "row": (size,)}
    match g.vary("mask", "keys", *masks, "causal", "anticausal", "none"):
        case "causal" | "anticausal" as kind:
            hidden = np.triu(np.full((size, size), -1e4), 1)
            scores += g.constant((size, size), given(hidden if kind == "causal" else hidden.T))
        case kind if kind in masks:
            scores += g.input(masks[kind], fine)
    weights = scores.softmax(g.vary("axis", -1, 2))
    return values @ weights if g.deviates("values_first") else weights @ values


@pattern()
def attention_heads(g: Builder) -> Results:
    """A whole block, from the tokens through their projections and heads, and back."""
    x = g.input((g.batch, 2, 4), slight)

    def heads(order: tuple[int, ...]) -> Value:
        return (multiplied(x) + g.constant((4,), slight)).reshape(g.batch, 2, 2, 2).transpose(*order)

    usual, other = (0, 2, 1, 3), (0, 1, 2, 3)
    scores = heads(g.vary("queries", usual, other)) @ heads(g.vary("keys", (0, 2, 3, 1), usual))
    weights = (scores / g.number("root", sqrt(2), 4)).softmax(g.vary("axis", -1, 2))
    return (weights @ heads(usual)).transpose(*g.vary("merged", usual, (0, 3, 1, 2))).reshape(*x.shape)


@pattern(FLOATS)
def rotary_steps(g: Builder) -> Results:
    x = g.input((g.batch, 4, 4, 4))
    axis, cut = g.vary("axis", 3, 2), g.vary("cut", 2, 1)
    front, back = x.slice(axis, 0, cut), x.slice(axis, cut)
    turns = {"back": lambda: (-back).concat(axis, front), "front": lambda: back.concat(axis, -front)}
    turned = (-front).concat(axis, back) if g.deviates("unturned") else turns[g.vary("negated", *turns)]()
    table = g.vary("table", (1, 1, 4, 4), (1, 4, 1, 4))
    return x * g.input(table, fine) + turned * g.input(table, fine)
