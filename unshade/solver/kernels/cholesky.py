"""Approximate Cholesky factors of a graph Laplacian plus a diagonal (Kyng and Sachdeva 2016).

Eliminating a vertex joins all its neighbours to one another. With up to three neighbours that adds no link
and is done exactly, which disposes of much of a bilateral grid. With more, a tree sampled to be right on
average stands in for the clique, so the graph never grows. Nothing is subtracted from a pivot, so a tiny
confidence costs no precision.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

_EXACT = 3
_NONE = -1
_GOLDEN = 0.6180339887498949
_ENTRY = np.dtype([("vertex", np.uint32), ("neighbour", np.uint32), ("share", np.float64)])

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
# For loops that allocate nothing: counting references to their arrays would take most of their time.
_inner = njit(error_model="numpy", _nrt=False, forceinline=True)


class _Graph(NamedTuple):
    """What is left to eliminate. Link k has the ends 2k and 2k + 1, and each vertex chains its own ends."""

    weight: np.ndarray  # by link; 0 once it is gone
    far: np.ndarray  # by end: the vertex it leads to
    following: np.ndarray  # by end: the next in the chain
    first: np.ndarray  # by vertex: the start of its chain
    degree: np.ndarray
    data: np.ndarray  # by vertex: its diagonal term, then the reciprocal of its pivot


class _Star(NamedTuple):
    """The links of the vertex that is being eliminated, one for each neighbour."""

    ends: np.ndarray
    weight: np.ndarray
    place: np.ndarray  # by vertex: where it stands in the two above


@compiled
def factorise(links: np.ndarray, weight: np.ndarray, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The factor's entries in order of elimination, and the reciprocals of its pivots."""
    size, ends = len(data), 2 * len(weight)
    far, following = np.empty(ends, np.uint32), np.empty(ends, np.int32)
    first, degree = np.full(size, _NONE, np.int32), np.zeros(size, np.int32)
    graph = _Graph(weight.copy(), far, following, first, degree, data.copy())
    star = _Star(np.empty(size, np.uint32), np.empty(size), np.full(size, _NONE, np.int32))
    _chain(graph, links)

    entries, used = np.empty(2 * ends, _ENTRY), 0
    waiting, limit = np.arange(size, dtype=np.uint32), _EXACT
    while len(waiting):
        if used + limit * len(waiting) > len(entries):
            entries = np.concatenate((entries[:used], np.empty(2 * limit * len(waiting), _ENTRY)))
        left, used = _sweep(graph, star, waiting, limit, entries, used)
        if 2 * left > len(waiting):
            limit += 1 + limit // 8
        waiting = waiting[:left]
    return entries[:used], graph.data


@compiled
def substitute(entries: np.ndarray, reciprocals: np.ndarray, values: np.ndarray, lanes: tuple) -> None:
    """Solve with the factors for `values` (V, C), in place. `lanes` is any tuple of length C."""
    values = values.reshape(-1, len(lanes))
    for entry in entries:
        vertex, neighbour, share = entry["vertex"], entry["neighbour"], entry["share"]
        for channel in range(len(lanes)):
            values[neighbour, channel] += share * values[vertex, channel]
    for vertex in range(len(reciprocals)):
        for channel in range(len(lanes)):
            values[vertex, channel] *= reciprocals[vertex]
    for entry in entries[::-1]:
        vertex, neighbour, share = entry["vertex"], entry["neighbour"], entry["share"]
        for channel in range(len(lanes)):
            values[vertex, channel] += share * values[neighbour, channel]


@_inner
def _chain(graph: _Graph, links: np.ndarray) -> None:
    for link in range(links.shape[1]):
        _attach(graph, np.uint32(2 * link), links[0, link])
        _attach(graph, np.uint32(2 * link + 1), links[1, link])


@_inner
def _attach(graph: _Graph, end: int, vertex: int) -> None:
    graph.far[end ^ 1] = vertex
    graph.following[end] = graph.first[vertex]
    graph.first[vertex] = end
    graph.degree[vertex] += 1


@_inner
def _drop(graph: _Graph, end: int) -> None:
    graph.weight[end >> 1] = 0
    graph.degree[graph.far[end]] -= 1


@_inner
def _sweep(
    graph: _Graph, star: _Star, waiting: np.ndarray, limit: int, entries: np.ndarray, used: int
) -> tuple[int, int]:
    """Eliminate the vertices with at most `limit` links, and move the rest to the front of `waiting`."""
    left = 0
    for vertex in waiting:
        if graph.degree[vertex] > limit:
            waiting[left] = vertex
            left += 1
            continue
        count = _gather(graph, star, vertex)
        if count > _EXACT:
            _sort(star, count)
        column = entries[used : used + count]
        _rejoin(graph, star, column, _pivot(graph, star, column, vertex), used * _GOLDEN)
        used += count
    return left, used


@_inner
def _gather(graph: _Graph, star: _Star, vertex: int) -> int:
    """Fill `star`, merging the links that lead to the same neighbour, and count them."""
    count, link_end = 0, graph.first[vertex]
    while link_end != _NONE:
        end = np.uint32(link_end)
        weight, neighbour = graph.weight[end >> 1], graph.far[end]
        if weight > 0 and star.place[neighbour] == _NONE:
            star.ends[count], star.weight[count], star.place[neighbour] = end, weight, count
            count += 1
        elif weight > 0:
            star.weight[star.place[neighbour]] += weight
            _drop(graph, end)
        link_end = graph.following[end]
    return count


@_inner
def _sort(star: _Star, count: int) -> None:
    """Lightest first, which keeps the variance of the sampled tree low."""
    for last in range(1, count):
        end, weight, place = star.ends[last], star.weight[last], last
        while place and star.weight[place - 1] > weight:
            star.ends[place], star.weight[place] = star.ends[place - 1], star.weight[place - 1]
            place -= 1
        star.ends[place], star.weight[place] = end, weight


@_inner
def _pivot(graph: _Graph, star: _Star, column: np.ndarray, vertex: int) -> float:
    """Write the factor's column, hand on the vertex's data term, and return the weight of its links."""
    total, data = star.weight[: len(column)].sum(), graph.data[vertex]
    reciprocal = graph.data[vertex] = 1 / (total + data)
    for place, entry in enumerate(column):
        neighbour, share = graph.far[star.ends[place]], star.weight[place] * reciprocal
        entry["vertex"], entry["neighbour"], entry["share"] = vertex, neighbour, share
        graph.data[neighbour] += share * data
        star.place[neighbour] = _NONE
    return total


@_inner
def _rejoin(graph: _Graph, star: _Star, column: np.ndarray, total: float, chance: float) -> None:
    """Move each link's end from the eliminated vertex to another of its neighbours."""
    count = len(column)
    for place, entry in enumerate(column):
        end = star.ends[place]
        if count == _EXACT:
            partner = (place + 1) % _EXACT
            graph.weight[end >> 1] = entry["share"] * star.weight[partner]
        elif place < count - 1:
            total -= star.weight[place]
            chance += _GOLDEN  # evenly spread like random numbers, but the same in every run
            partner, rest = place + 1, (chance - np.floor(chance)) * total
            while partner < count - 1 and rest > star.weight[partner]:
                rest -= star.weight[partner]
                partner += 1
            graph.weight[end >> 1] = entry["share"] * total
        else:
            _drop(graph, end)
            break
        _attach(graph, end, column[partner]["neighbour"])
