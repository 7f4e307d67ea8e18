"""The kernels as compiled loops for the CPU. `interface.Kernels` says what each one does."""

import numpy as np
import torch
from torch import Tensor

from unshade.solver.kernels.cholesky import compiled, factorise, substitute
from unshade.solver.kernels.interface import Matrix, Operator

IMAGES_AT_ONCE = 1  # one image's grid stays in the processor's cache
STEPS_BETWEEN_CHECKS = 1
UNDERSTATEMENT = 1
_RECENT_BITS = 14


def unique(keys: Tensor) -> tuple[Tensor, Tensor]:
    kept, place = _drop_recent_repeats(keys.numpy().ravel())
    distinct, place_of_kept = np.unique(kept, return_inverse=True)
    vertex = torch.from_numpy(place_of_kept).int().index_select(0, torch.from_numpy(place))
    return torch.from_numpy(distinct), vertex.view(keys.shape)


def link(keys: Tensor, strides: list[int]) -> Tensor:
    return torch.from_numpy(_link(keys.numpy(), np.array(strides)))


def splat(values: Tensor, vertex: Tensor, size: int) -> Tensor:
    sums = np.zeros((size, values.shape[1]))
    _splat(values.numpy(), vertex.numpy(), sums, _lanes(values))
    return torch.from_numpy(sums)


def slice_(values: Tensor, vertex: Tensor) -> Tensor:
    pixels = values.new_empty(len(vertex), values.shape[1], vertex.shape[1])
    _slice(values.numpy(), vertex.numpy(), pixels.numpy(), _lanes(values))
    return pixels


def multiplier(matrix: Matrix) -> Operator:
    links, weight, data = _arrays(matrix)

    def multiply(values: Tensor) -> Tensor:
        product = torch.empty_like(values)
        _multiply(links, weight, data, values.numpy(), product.numpy(), _lanes(values))
        return product

    return multiply


def preconditioner(matrix: Matrix) -> Operator:
    factor = factorise(*_arrays(matrix))

    def solve(values: Tensor) -> Tensor:
        solution = values.clone()
        substitute(*factor, solution.numpy(), _lanes(values))
        return solution

    return solve


def _arrays(matrix: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Unsigned indices spare each access a test for counting from the end."""
    return matrix.links.numpy().view(np.uint32), matrix.weight.numpy(), matrix.data.numpy()


def _lanes(values: Tensor) -> tuple[int, ...]:
    """The number of channels as a tuple's length, which the compiler knows, so that their loops unroll."""
    return (0,) * values.shape[1]


@compiled
def _drop_recent_repeats(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A cell's pixels lie close together, so a small table of recent keys leaves few to be sorted."""
    recent_key = np.full(1 << _RECENT_BITS, -1)
    recent_place = np.zeros(1 << _RECENT_BITS, np.int32)
    kept, place = np.empty_like(keys), np.empty(len(keys), np.int32)
    count = 0
    for pixel, key in enumerate(keys):
        slot = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - _RECENT_BITS)
        new = recent_key[slot] != key
        place[pixel] = recent_place[slot] = recent_place[slot] + new * (count - recent_place[slot])
        recent_key[slot] = kept[count] = key
        count += new
    return kept[:count], place


@compiled
def _link(keys: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """Merge the keys with themselves once for each stride, in loops free of unpredictable branches."""
    above = np.zeros((len(keys), len(strides)), np.int32)
    for axis, stride in enumerate(strides):
        low = high = np.uint64(0)
        while high < len(keys):
            gap = keys[high] - keys[low] - stride
            above[low, axis] = high * (gap == 0)
            low += np.uint64(gap >= 0)
            high += np.uint64(gap <= 0)
    pairs, count = np.empty((2, above.size + 1), np.int32), 0
    for vertex, axis in np.ndindex(above.shape):
        pairs[0, count], pairs[1, count] = vertex, above[vertex, axis]
        count += 1 if above[vertex, axis] else 0
    return pairs[:, :count].copy()


@compiled
def _splat(values: np.ndarray, vertex: np.ndarray, sums: np.ndarray, lanes: tuple) -> None:
    for image in range(len(vertex)):
        for pixel in range(vertex.shape[1]):
            row = np.uint32(vertex[image, pixel])
            for channel in range(len(lanes)):
                sums[row, channel] += values[image, channel, pixel]


@compiled
def _slice(values: np.ndarray, vertex: np.ndarray, pixels: np.ndarray, lanes: tuple) -> None:
    for image in range(len(vertex)):
        for pixel in range(vertex.shape[1]):
            row = np.uint32(vertex[image, pixel])
            for channel in range(len(lanes)):
                pixels[image, channel, pixel] = values[row, channel]


@compiled
def _multiply(
    links: np.ndarray, weight: np.ndarray, data: np.ndarray, values: np.ndarray, out: np.ndarray, lanes: tuple
) -> None:
    values, out = values.reshape(-1, len(lanes)), out.reshape(-1, len(lanes))
    for vertex in range(len(data)):
        for channel in range(len(lanes)):
            out[vertex, channel] = data[vertex] * values[vertex, channel]
    for index in range(len(weight)):
        low, high, strength = links[0, index], links[1, index], weight[index]
        for channel in range(len(lanes)):
            flow = strength * (values[low, channel] - values[high, channel])
            out[low, channel] += flow
            out[high, channel] -= flow
