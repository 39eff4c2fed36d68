"""The compiled inner loops of the multilayer perceptron.

Weights are one flat float32 vector: for each layer a (units, inputs) matrix, then its biases.
Activations are (units, samples), every layer's stacked in one array.
"""

from typing import Any

import numpy as np

from wplnc_sim.phy.fastmath import exp_negative, f32, larger, log_positive
from wplnc_sim.phy.loops import fill
from wplnc_sim.phy.tiles import column_maxima
from wplnc_sim.tools.arrays import Array, Floats
from wplnc_sim.tools.jit import inlined, kernel

RELU, LEAKY_RELU, TANH, SIGMOID = range(4)
CROSS_ENTROPY, SQUARED_ERROR = range(2)

# Products this small stay in cache, and BLAS keeps them on one thread.
_TILE = 128
_LEAK = f32(0.1)


@inlined
def _sigmoid(x: Any) -> Any:
    decayed = exp_negative(-abs(x))
    return (f32(1) if x > 0 else decayed) / (f32(1) + decayed)


@inlined
def _is_rectifier(activation: int) -> bool:
    return activation <= LEAKY_RELU


@inlined
def _count_units(sizes: Array) -> int:
    count = 0
    for layer in range(sizes.size):
        count += sizes[layer]
    return count


@kernel
def _activate(values: Floats, activation: int) -> None:
    if _is_rectifier(activation):
        leak = _LEAK if activation == LEAKY_RELU else f32(0)
        for i in range(values.size):
            values[i] = larger(values[i], leak * values[i])
    else:
        # tanh x = 2 sigmoid(2x) - 1
        stretch = f32(2) if activation == TANH else f32(1)
        for i in range(values.size):
            values[i] = stretch * _sigmoid(stretch * values[i]) - (stretch - f32(1))


@kernel
def _times_slope(deltas: Floats, outputs: Floats, activation: int) -> None:
    if _is_rectifier(activation):
        leak = _LEAK if activation == LEAKY_RELU else f32(0)
        for i in range(deltas.size):
            deltas[i] *= f32(1) if outputs[i] > 0 else leak
    else:
        low = f32(-1) if activation == TANH else f32(0)
        for i in range(deltas.size):
            deltas[i] *= (outputs[i] - low) * (f32(1) - outputs[i])


@kernel
def _copy_columns(source: Floats, start: int, target: Floats, at: int, n: int) -> None:
    for row in range(min(source.shape[0], target.shape[0])):
        out = target[row, at:]
        values = source[row, start:]
        for i in range(n):
            out[i] = values[i]


@kernel
def _forward(weights: Floats, sizes: Array, activation: int, units: Floats) -> None:
    """Fills every layer after the inputs. The last is left linear."""
    at = 0
    row = 0
    for layer in range(sizes.size - 1):
        fan_in = sizes[layer]
        fan_out = sizes[layer + 1]
        biases = at + fan_in * fan_out
        out = units[row + fan_in : row + fan_in + fan_out]
        np.dot(weights[at:biases].reshape(fan_out, fan_in), units[row : row + fan_in], out)
        for unit in range(fan_out):
            bias = weights[biases + unit]
            for i in range(out.shape[1]):
                out[unit, i] += bias
        if layer < sizes.size - 2:
            _activate(out.ravel(), activation)
        at = biases + fan_out
        row = row + fan_in


@kernel
def predict(weights: Floats, sizes: Array, activation: int, inputs: Floats, out: Floats) -> None:
    for start in range(0, inputs.shape[1], _TILE):
        n = min(_TILE, inputs.shape[1] - start)
        units = np.empty((_count_units(sizes), n), f32)
        _copy_columns(inputs, start, units, 0, n)
        _forward(weights, sizes, activation, units)
        _copy_columns(units[-sizes[-1] :], 0, out, start, n)


@kernel
def _cross_entropy(logits: Floats, deltas: Floats) -> float:
    """Turns the targets in `deltas` into the gradient. The loss leaves out their own entropy."""
    n = logits.shape[1]
    top = np.empty(n, f32)
    sums = np.empty(n, f32)
    fill(sums, f32(0))
    column_maxima(logits, top, n)
    loss = f32(0)
    for row in range(logits.shape[0]):
        for i in range(n):
            target = deltas[row, i]
            shifted = logits[row, i] - top[i]
            loss += target * (log_positive(target + f32(1e-30)) - shifted)
            logits[row, i] = exp_negative(shifted)
            sums[i] += logits[row, i]
    for i in range(n):
        loss += log_positive(sums[i])
    for row in range(logits.shape[0]):
        for i in range(n):
            delta = logits[row, i] / sums[i] - deltas[row, i]
            # Left in, these would breed denormal numbers, which are slow.
            deltas[row, i] = delta if abs(delta) > f32(1e-9) else f32(0)
    return float(loss)


@kernel
def _squared_error(logits: Floats, deltas: Floats) -> float:
    loss = f32(0)
    for row in range(logits.shape[0]):
        for i in range(logits.shape[1]):
            output = _sigmoid(logits[row, i])
            error = output - deltas[row, i]
            loss += f32(0.5) * error * error
            deltas[row, i] = error * output * (f32(1) - output)
    return float(loss)


@kernel
def _backward(
    weights: Floats, sizes: Array, activation: int, units: Floats, deltas: Floats, out: Floats
) -> None:
    end = weights.size
    row = units.shape[0]
    for layer in range(sizes.size - 2, -1, -1):
        fan_in = sizes[layer]
        fan_out = sizes[layer + 1]
        biases = end - fan_out
        at = biases - fan_in * fan_out
        row -= fan_out
        delta = deltas[row : row + fan_out]
        below = units[row - fan_in : row]
        np.dot(delta, below.T, out[at:biases].reshape(fan_out, fan_in))
        for unit in range(fan_out):
            total = f32(0)
            for i in range(delta.shape[1]):
                total += delta[unit, i]
            out[biases + unit] = total
        if layer:
            passed = deltas[row - fan_in : row]
            np.dot(weights[at:biases].reshape(fan_out, fan_in).T, delta, passed)
            _times_slope(passed.ravel(), below.ravel(), activation)
        end = at


@kernel
def _there_and_back(
    weights: Floats,
    sizes: Array,
    activation: int,
    loss: int,
    inputs: Floats,
    targets: Floats,
    start: int,
    n: int,
    slope: Floats,
) -> tuple[float, Floats]:
    """For `n` samples from `start`: their summed loss and every unit's delta."""
    units = np.empty((_count_units(sizes), n), f32)
    deltas = np.empty(units.shape, f32)
    logits = units[-sizes[-1] :]
    errors = deltas[-sizes[-1] :]
    _copy_columns(inputs, start, units, 0, n)
    _copy_columns(targets, start, errors, 0, n)
    _forward(weights, sizes, activation, units)
    total = (
        _cross_entropy(logits, errors) if loss == CROSS_ENTROPY else _squared_error(logits, errors)
    )
    _backward(weights, sizes, activation, units, deltas, slope)
    return total, deltas


def input_gradient(
    weights: Floats, sizes: Array, activation: int, loss: int, inputs: Floats, targets: Floats
) -> Floats:
    network = weights, sizes, activation, loss
    _, deltas = _there_and_back(
        *network, inputs, targets, 0, inputs.shape[1], np.empty_like(weights)
    )
    fan_in, fan_out = sizes[:2]
    first_layer = weights[: fan_in * fan_out].reshape(fan_out, fan_in)
    return first_layer.T @ deltas[fan_in : fan_in + fan_out]


@kernel
def gradient(
    weights: Floats,
    sizes: Array,
    activation: int,
    loss: int,
    inputs: Floats,
    targets: Floats,
    first: int,
    stop: int,
    out: Floats,
) -> float:
    """The mean loss over samples [first, stop), with its gradient in `out`."""
    total = 0.0
    part = np.empty(weights.size, f32)
    share = f32(1 / (stop - first))
    for k in range(out.size):
        out[k] = 0
    for start in range(first, stop, _TILE):
        n = min(_TILE, stop - start)
        cost, _ = _there_and_back(weights, sizes, activation, loss, inputs, targets, start, n, part)
        total += cost
        for k in range(out.size):
            out[k] += part[k] * share
    return total / (stop - first)


@kernel
def _adam_step(
    weights: Floats, slope: Floats, moments: Floats, step: int, rate: float, decay: float
) -> None:
    """Adam with the usual constants, and weight decay kept apart from the gradient."""
    stride = f32(rate * np.sqrt(1 - 0.999 ** float(step)) / (1 - 0.9 ** float(step)))
    keep = f32(1 - rate * decay)
    for k in range(weights.size):
        mean = f32(0.9) * moments[0, k] + f32(0.1) * slope[k]
        mean = mean if abs(mean) > f32(1e-20) else f32(0)
        square = f32(0.999) * moments[1, k] + f32(0.001) * slope[k] * slope[k] + f32(1e-19)
        moments[0, k] = mean
        moments[1, k] = square
        weight = keep * weights[k] - stride * mean / np.sqrt(square)
        weights[k] = weight if abs(weight) > f32(1e-12) else f32(0)


@kernel
def descend(
    weights: Floats,
    sizes: Array,
    activation: int,
    loss: int,
    inputs: Floats,
    targets: Floats,
    batch: int,
    moments: Floats,
    steps: int,
    rate: float,
    decay: float,
) -> float:
    """One epoch, after `steps` earlier steps: by Adam, or plainly if `moments` is empty."""
    total = 0.0
    count = inputs.shape[1]
    slope = np.empty(weights.size, f32)
    for first in range(0, count, batch):
        stop = min(first + batch, count)
        mean = gradient(weights, sizes, activation, loss, inputs, targets, first, stop, slope)
        total += mean * (stop - first)
        steps += 1
        if moments.size:
            _adam_step(weights, slope, moments, steps, rate, decay)
        else:
            for k in range(weights.size):
                weights[k] -= f32(rate) * (slope[k] + f32(decay) * weights[k])
    return float(total / count)
