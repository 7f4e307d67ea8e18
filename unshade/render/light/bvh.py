"""Rays against triangles, through a bounding volume hierarchy with eight children to a node.

It is compiled by Numba, because Embree's Python wheels leave out Linux on ARM and Mitsuba's fast
variants need a system LLVM.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

_WIDTH, _LEAF, _BINS, _DEEPEST = 8, 4, 12, 512
_ROOT = 1 << 30  # stands for node 0, since a child of 0 is an empty leaf
_FAR = np.float32(1e30)
_compiled = njit(cache=True, fastmath=True, nogil=True, error_model="numpy")


class Hits(NamedTuple):
    face: np.ndarray
    """(N,): the triangle's number, or -1 where the ray met nothing."""
    distance: np.ndarray
    u: np.ndarray
    """With `v`, the weights of the triangle's second and third corners."""
    v: np.ndarray


class Bvh:
    def __init__(self, corners: np.ndarray) -> None:
        """`corners` is float32 (triangles, 3 corners, 3 axes)."""
        a, b, c = corners.swapaxes(0, 1)
        boxes = np.hstack([np.minimum(np.minimum(a, b), c), -np.maximum(np.maximum(a, b), c)])
        self._bounds, self._children, self._order = _build(boxes)
        self._triangles = np.hstack([a, b - a, c - a])[self._order]

    def nearest(self, origins: np.ndarray, directions: np.ndarray, live: np.ndarray) -> Hits:
        """What each ray (3, N) meets first. Rays that are not `live` meet nothing."""
        slot, (distance, u, v) = self._cast(origins, directions, live * _FAR, False)
        return Hits(np.where(slot < 0, -1, self._order[slot]), np.where(slot < 0, 0, distance), u, v)

    def blocked(self, origins: np.ndarray, directions: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """Whether each ray meets anything within its `reach`."""
        return self._cast(origins, directions, reach, True)[0] >= 0

    def _cast(
        self, origins: np.ndarray, directions: np.ndarray, reach: np.ndarray, any_hit: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        rays = (np.ascontiguousarray(part, np.float32) for part in (origins, directions, reach))
        return _traverse(self._bounds, self._children, self._triangles, *rays, any_hit)


@_compiled
def _area(box: np.ndarray) -> float:
    """A box is its low corner and its negated high corner, so that a union is one minimum."""
    x, y, z = box[0] + box[3], box[1] + box[4], box[2] + box[5]
    return x * y + y * z + z * x if box[0] < _FAR else 0.0


@_compiled
def _enclose(boxes: np.ndarray, start: int, end: int, union: np.ndarray) -> None:
    for k in range(6):
        union[k] = _FAR
    for i in range(start, end):
        for k in range(6):
            union[k] = min(union[k], boxes[i, k])


@_compiled
def _split(boxes: np.ndarray, order: np.ndarray, start: int, end: int, work: np.ndarray) -> int:
    """Partition the triangles where the surface area heuristic is lowest, and give the border."""
    axis, low, span, stride = 0, np.float32(0), np.float32(0), 1 + (end - start) // 256
    for k in range(3):
        least, most = _FAR, -_FAR
        for i in range(start, end, stride):
            least, most = min(least, boxes[i, k] - boxes[i, k + 3]), max(most, boxes[i, k] - boxes[i, k + 3])
        if most - least > span:
            axis, low, span = k, least, most - least
    if span < 1e-9:
        return (start + end) // 2
    scale, bins, union = _BINS / span, work[:_BINS], work[_BINS]
    for b in range(_BINS):
        _enclose(boxes, 0, 0, bins[b])
        bins[b, 6] = bins[b, 7] = 0
    for i in range(start, end):
        b = max(0, min(_BINS - 1, int((boxes[i, axis] - boxes[i, axis + 3] - low) * scale)))
        bins[b, 6] += 1
        for k in range(6):
            bins[b, k] = min(bins[b, k], boxes[i, k])
    for side in range(2):  # the cost of a cut before bin b gathers in bins[b, 7], from the left and the right
        _enclose(boxes, 0, 0, union)
        count = 0.0
        for step in range(1, _BINS):
            b = _BINS - step if side else step - 1
            count += bins[b, 6]
            for k in range(6):
                union[k] = min(union[k], bins[b, k])
            bins[b + 1 - side, 7] += count * _area(union)
    cut, border = 1, start
    for b in range(2, _BINS):
        cut = b if bins[b, 7] < bins[cut, 7] else cut
    for i in range(start, end):
        if (boxes[i, axis] - boxes[i, axis + 3] - low) * scale < cut:
            order[i], order[border] = order[border], order[i]
            for k in range(6):
                boxes[i, k], boxes[border, k] = boxes[border, k], boxes[i, k]
            border += 1
    return border if start < border < end else (start + end) // 2


@_compiled
def _build(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bounds (nodes, 6, 8), children (nodes, 8) and the triangles' order.

    A child is a node's number, or for a leaf minus (8 times its first triangle plus its count).
    """
    most = len(boxes) // 2 + 1
    bounds, children = np.empty((most, 6, _WIDTH), np.float32), np.empty((most, _WIDTH), np.int32)
    order, spans = np.arange(len(boxes)), np.empty((most, 2), np.int64)
    work, unions = np.empty((_BINS + 1, 8), np.float32), np.empty((_WIDTH, 6), np.float32)
    starts, ends = np.empty(_WIDTH, np.int64), np.empty(_WIDTH, np.int64)
    spans[0, 0], spans[0, 1], node, count = 0, len(boxes), 0, 1
    while node < count:
        for c in range(_WIDTH):
            starts[c], ends[c] = (spans[node, 0], spans[node, 1]) if c == 0 else (0, 0)
            _enclose(boxes, 0, 0, unions[c])
        for c in range(1, _WIDTH):
            widest = -1
            for other in range(c):
                large = ends[other] - starts[other] > _LEAF
                if large and (widest < 0 or _area(unions[other]) > _area(unions[widest])):
                    widest = other
            if widest < 0:
                break
            border = _split(boxes, order, starts[widest], ends[widest], work)
            starts[c], ends[c], ends[widest] = border, ends[widest], border
            _enclose(boxes, starts[c], ends[c], unions[c])
            _enclose(boxes, starts[widest], ends[widest], unions[widest])
        if len(boxes) <= _LEAF:
            _enclose(boxes, 0, len(boxes), unions[0])
        for c in range(_WIDTH):
            for k in range(3):
                bounds[node, k, c], bounds[node, k + 3, c] = unions[c, k], -unions[c, k + 3]
            children[node, c] = -(8 * starts[c] + ends[c] - starts[c])
            if ends[c] - starts[c] > _LEAF:
                spans[count, 0], spans[count, 1], children[node, c] = starts[c], ends[c], count
                count += 1
        node += 1
    return bounds[:count], children[:count], order


@_compiled
def _traverse(
    bounds: np.ndarray,
    children: np.ndarray,
    triangles: np.ndarray,
    origins: np.ndarray,
    directions: np.ndarray,
    reach: np.ndarray,
    any_hit: bool,
) -> tuple[np.ndarray, np.ndarray]:
    slots, found = np.full(len(reach), -1, np.int32), np.zeros((3, len(reach)), np.float32)
    stack, entries = np.empty(_DEEPEST, np.int32), np.empty(_DEEPEST, np.float32)
    near, flat = np.empty(_WIDTH, np.float32), bounds.reshape(-1)
    zero, one, tiny, unsigned = np.float32(0), np.float32(1), np.float32(1e-12), np.uint64
    for ray in range(len(reach)):
        limit = reach[ray]
        ox, oy, oz = origins[0, ray], origins[1, ray], origins[2, ray]
        dx, dy, dz = directions[0, ray], directions[1, ray], directions[2, ray]
        ix, iy, iz = one / (dx or tiny), one / (dy or tiny), one / (dz or tiny)
        # Where in a node the planes lie that this ray enters by; it leaves by the opposite ones.
        x, y, z = 24 * (ix < 0), 8 + 24 * (iy < 0), 16 + 24 * (iz < 0)
        stack[0], entries[0], top = _ROOT, zero, int(limit > 0)
        while top:
            top -= 1
            child = stack[unsigned(top)]
            if entries[unsigned(top)] >= limit:
                continue
            if child > 0:
                node = child & (_ROOT - 1)
                at = 48 * node
                for c in range(_WIDTH):
                    enter = max(
                        max((flat[unsigned(at + x + c)] - ox) * ix, (flat[unsigned(at + y + c)] - oy) * iy),
                        max((flat[unsigned(at + z + c)] - oz) * iz, zero),
                    )
                    leave = min(
                        min(
                            (flat[unsigned(at + 24 - x + c)] - ox) * ix,
                            (flat[unsigned(at + 40 - y + c)] - oy) * iy,
                        ),
                        min((flat[unsigned(at + 56 - z + c)] - oz) * iz, limit),
                    )
                    near[c] = enter if enter <= leave * np.float32(1.000001) else _FAR
                first = top
                for c in range(_WIDTH):
                    stack[unsigned(top)], entries[unsigned(top)] = children[unsigned(node), c], near[c]
                    top += near[c] < _FAR
                for i in range(first, first if any_hit else top - 1):  # the nearest goes on top
                    this, last = unsigned(i), unsigned(top - 1)
                    if entries[this] < entries[last]:
                        stack[this], stack[last] = stack[last], stack[this]
                        entries[this], entries[last] = entries[last], entries[this]
                continue
            for slot in range(-child >> 3, (-child >> 3) + (-child & 7)):  # Moeller and Trumbore's test
                s = unsigned(slot)
                ax, ay, az = triangles[s, 3], triangles[s, 4], triangles[s, 5]
                bx, by, bz = triangles[s, 6], triangles[s, 7], triangles[s, 8]
                px, py, pz = dy * bz - dz * by, dz * bx - dx * bz, dx * by - dy * bx
                scale = one / ((ax * px + ay * py + az * pz) or tiny * tiny)
                tx, ty, tz = ox - triangles[s, 0], oy - triangles[s, 1], oz - triangles[s, 2]
                qx, qy, qz = ty * az - tz * ay, tz * ax - tx * az, tx * ay - ty * ax
                u, v = (tx * px + ty * py + tz * pz) * scale, (dx * qx + dy * qy + dz * qz) * scale
                t = (bx * qx + by * qy + bz * qz) * scale
                if (min(min(u, v), one - u - v) >= np.float32(-1e-6)) & (t > 0) & (t < limit):
                    limit, slots[ray], found[0, ray], found[1, ray], found[2, ray] = t, slot, t, u, v
                    top = 0 if any_hit else top
    return slots, found
