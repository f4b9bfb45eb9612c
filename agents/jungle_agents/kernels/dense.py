"""Small ReLU networks. Each row is computed alone, so play does not depend on the batch."""

import math

import numpy as np

from jungle_env.kernels.bits import shift_down
from jungle_env.kernels.compiling import entry_point, inlined, kernel
from jungle_env.kernels.schema import Array, Record, record_type

MAX_WIDTH = 2048

SCRATCH = record_type(
    activations=("f4", MAX_WIDTH),
    rows=("i8", MAX_WIDTH + 3),
    factors=("f4", MAX_WIDTH + 3),
)


@kernel
def add_rows(matrix: Array, scratch: Record, count: int, totals: Array) -> None:
    """Add the scratch's first `count` rows of the matrix, each times its factor, to `totals`."""
    rows, factors = scratch.rows, scratch.factors
    # Four rows at a time, because reading and writing the totals is the slow part.
    for spare in range(count, count + 3):
        rows[spare], factors[spare] = 0, 0
    for at in range(0, count, 4):
        first, second = matrix[rows[at]], matrix[rows[at + 1]]
        third, fourth = matrix[rows[at + 2]], matrix[rows[at + 3]]
        a, b, c, d = factors[at], factors[at + 1], factors[at + 2], factors[at + 3]
        for unit in range(len(totals)):
            totals[unit] += (a * first[unit] + b * second[unit]) + (
                c * third[unit] + d * fourth[unit]
            )


@inlined
def copy_row(source: Array, target: Array) -> None:
    for unit in range(len(target)):
        target[unit] = source[unit]


@kernel
def apply_layer(matrix: Array, row: int, scratch: Record, inputs: Array, width: int) -> None:
    """Write the activations of the layer that starts at `row`. Negative inputs count as 0."""
    count = 0
    for unit in range(len(inputs)):
        scratch.rows[count], scratch.factors[count] = row + unit, inputs[unit]
        count += inputs[unit] > 0
    outputs = scratch.activations[:width]
    copy_row(matrix[row + len(inputs)], outputs)
    add_rows(matrix, scratch, count, outputs)


@inlined
def apply_later_layers(matrix: Array, sizes: Array, scratch: Record) -> None:
    """Turn the first layer's activations into the last one's."""
    row = 0
    for layer in range(1, len(sizes) - 1):
        row += sizes[layer - 1] + 1
        apply_layer(matrix, row, scratch, scratch.activations[: sizes[layer]], sizes[layer + 1])


@inlined
def best_action(logits: Array, mask: Array) -> int:
    best = -1
    for action in range(len(mask)):
        if mask[action] and (best < 0 or logits[action] > logits[best]):
            best = action
    return best


@inlined
def sampled_action(logits: Array, mask: Array, luck: int) -> int:
    best = best_action(logits, mask)
    total = 0.0
    for action in range(len(mask)):
        total += math.exp(logits[action] - logits[best]) if mask[action] else 0.0
    remaining = total * shift_down(luck, 11) * 2.0**-53
    for action in range(len(mask)):
        if mask[action]:
            remaining -= math.exp(logits[action] - logits[best])
            if remaining < 0:
                return action
    return best


@entry_point
def choose_by_policy(
    matrix: Array,
    sizes: Array,
    scratches: Array,
    observations: Array,
    masks: Array,
    luck: Array,
    sample: bool,
    actions: Array,
) -> None:
    scratch = scratches[0]
    logits = scratch.activations
    for index in range(len(actions)):
        apply_layer(matrix, 0, scratch, observations[index], sizes[1])
        apply_later_layers(matrix, sizes, scratch)
        if sample:
            actions[index] = sampled_action(logits, masks[index], luck[index])
        else:
            actions[index] = best_action(logits, masks[index])


def pack(layers: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The layers' weights and biases as the rows of one matrix, and the width of each layer."""
    sizes = np.array([len(layers[0][0]), *(len(bias) for _, bias in layers)], np.int64)
    matrix = np.zeros((int((sizes[:-1] + 1).sum()), int(sizes[1:].max())), np.float32)
    row = 0
    for weight, bias in layers:
        matrix[row : row + len(weight) + 1, : len(bias)] = np.vstack([weight, bias])
        row += len(weight) + 1
    return matrix, sizes
