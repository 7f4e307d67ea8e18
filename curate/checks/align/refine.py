"""Polish a pose to a fraction of a pixel, by Newton's method on the correlation of edge fields.

The correlation is taken tile by tile, and a tile counts as far as it agrees. So a shadow or a moved
object, which agrees with nothing, has no say.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from curate.checks.align.poses import warp_field
from db.pixels.geometry import rescaled

MOST_STEPS = 8
# In pixels of the level: a step this small is exact enough to take without measuring again.
SETTLED = 0.3
# Neighbouring tiles err together, so they are worth fewer independent measurements.
TILES_PER_MEASUREMENT = 4
# Unrelated pictures reach an evidence of about 4 at their luckiest pose.
LEAST_EVIDENCE = 5.0
# A small picture has too few tiles for that, but chance never gives it such a match.
CERTAIN_MATCH = 0.35
LARGEST_ERROR = 0.5

# The eight ways a homography can move, on coordinates that run from -1 to 1 along the long side.
_MOTIONS = np.array(
    [
        [0, 0, 1, 0, 0, 0, 0, 0, 0],  # across
        [0, 0, 0, 0, 0, 1, 0, 0, 0],  # down
        [0, -1, 0, 1, 0, 0, 0, 0, 0],  # roll
        [1, 0, 0, 0, 1, 0, 0, 0, 0],  # zoom
        [1, 0, 0, 0, -1, 0, 0, 0, 0],  # stretch
        [0, 1, 0, 1, 0, 0, 0, 0, 0],  # shear
        [0, 0, 0, 0, 0, 0, 1, 0, 0],  # keystone of a pan
        [0, 0, 0, 0, 0, 0, 0, 1, 0],  # keystone of a tilt
    ],
    float,
)
# How far each is expected to move the frame's border, in pixels: at rest, and per pixel of shift.
_EXPECTED_AT_REST = np.array([1e3, 1e3, 1, 0.4, 0.05, 0.05, 0.05, 0.05])
_EXPECTED_PER_SHIFT = np.array([0, 0, 0.3, 0.05, 0.005, 0.005, 0.03, 0.03])


@dataclass(frozen=True)
class Fit:
    pose: np.ndarray
    level: int
    match: float
    """The correlation with the template: 1 for a copy, 0.7 for paint, 0.3 for bare relief."""
    evidence: float
    """How many standard errors the agreement stands above chance."""
    error: float
    """The standard error of the position in its least certain direction, in pixels."""

    @property
    def measured(self) -> bool:
        convincing = self.evidence >= LEAST_EVIDENCE or (self.match >= CERTAIN_MATCH and self.evidence > 3)
        return convincing and self.error <= LARGEST_ERROR


def refine(field: np.ndarray, template: np.ndarray, pose: np.ndarray, level: int) -> Fit:
    """Improve a pose, in full pixels, on edge fields that were halved `level` times."""
    grid = _grid(*field.shape[1:])
    for _ in range(MOST_STEPS):
        surface = _correlate(warp_field(field, pose, level), template)
        unit_pose = grid.to_unit @ rescaled(pose, 0.5**level, 0.5**level) @ grid.from_unit
        so_far = _MOTIONS @ (unit_pose / unit_pose[2, 2] - np.eye(3)).ravel() / (_MOTIONS**2).sum(1)
        step, reach, error = _newton_step(surface, grid.jacobian, so_far * grid.radius)
        move = np.eye(3) + (step @ _MOTIONS).reshape(3, 3) / grid.radius
        pose = rescaled(grid.from_unit @ move @ grid.to_unit, 2**level, 2**level) @ pose
        if reach < SETTLED:
            break
    agreement = surface[1, 1]
    evidence = agreement.sum() / (np.linalg.norm(agreement) + 1e-9)
    match = agreement.sum() * _tile(*field.shape[1:]) ** 2 / (_length(field) * _length(template) + 1e-9)
    return Fit(pose / pose[2, 2], level, float(match), float(evidence), error * 2**level)


def _tile(h: int, w: int) -> int:
    """The side of a tile. A small picture needs smaller ones to have enough."""
    return 16 if h * w > 150**2 else 8


@dataclass(frozen=True)
class _Grid:
    radius: float
    to_unit: np.ndarray
    from_unit: np.ndarray
    jacobian: np.ndarray
    """(2, tiles, 8): how far each motion carries each tile's centre in x and y."""


@lru_cache(maxsize=16)
def _grid(h: int, w: int) -> _Grid:
    radius, tile = max(h, w) / 2, _tile(h, w)
    from_unit = np.array([[radius, 0, (w - 1) / 2], [0, radius, (h - 1) / 2], [0, 0, 1]])
    rows, columns = (np.mgrid[: (h - 2) // tile, : (w - 2) // tile].reshape(2, -1) + 0.5) * tile + 0.5
    to_unit = np.linalg.inv(from_unit)
    points = to_unit @ np.stack([columns, rows, np.ones_like(rows)])
    moved = (_MOTIONS.reshape(8, 3, 3) @ points).transpose(1, 2, 0)
    return _Grid(radius, to_unit, from_unit, moved[:2] - points[:2, :, None] * moved[2])


def _correlate(field: np.ndarray, template: np.ndarray) -> np.ndarray:
    """Each tile's correlation at shifts of -1, 0 and 1: (3, 3, tiles), indexed by y and then x."""
    tile = _tile(*field.shape[1:])
    rows, columns = ((side - 2) // tile for side in field.shape[1:])

    def strips(image: np.ndarray, dy: int, dx: int) -> np.ndarray:
        part = image[:, 1 + dy : 1 + dy + rows * tile, 1 + dx : 1 + dx + columns * tile]
        return part.reshape(2, rows, tile, columns * tile)

    sums = np.empty((3, 3, rows, columns * tile), np.float32)
    for dy, dx in np.ndindex(3, 3):
        # Opposite shifts use the same pixel pairs, so a tile's border cannot pull it aside.
        y, x = dy - 1, dx - 1
        ours, theirs = ((0, 0), (y, x)) if (y, x) >= (0, 0) else ((-y, -x), (0, 0))
        np.einsum("crtx,crtx->rx", strips(field, *ours), strips(template, *theirs), out=sums[dy, dx])
    return (sums.reshape(3, 3, -1, tile) @ np.full(tile, tile**-2, np.float32)).astype(float)


def _newton_step(c: np.ndarray, jacobian: np.ndarray, so_far: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The step in the eight motions, how far it carries the tiles that count, and the standard error."""
    weight = np.maximum(c[1, 1], 0)
    weight = np.minimum(weight / (weight.max() / 3 + 1e-9), 1)
    slope = weight * np.stack([c[1, 2] - c[1, 0], c[2, 1] - c[0, 1]]) / 2
    xx, yy = weight * np.maximum(2 * c[1, 1] - [c[1, 0] + c[1, 2], c[0, 1] + c[2, 1]], c[1, 1] / 50)
    limit = np.sqrt(xx * yy)
    xy = np.clip(weight * (c[0, 2] + c[2, 0] - c[0, 0] - c[2, 2]) / 4, -limit, limit)
    jx, jy = jacobian
    bent = np.stack([xx[:, None] * jx + xy[:, None] * jy, xy[:, None] * jx + yy[:, None] * jy])
    hessian = jacobian.reshape(-1, 8).T @ bent.reshape(-1, 8) + 1e-9 * np.eye(8)
    gradient = slope.ravel() @ jacobian.reshape(-1, 8)

    scatter = slope - bent @ np.linalg.solve(hessian, gradient)
    noise = TILES_PER_MEASUREMENT * (scatter**2).sum() / (hessian[0, 0] + hessian[1, 1]) + 1e-9
    prior = noise / (_EXPECTED_AT_REST + _EXPECTED_PER_SHIFT * np.hypot(*so_far[:2])) ** 2
    step = np.linalg.solve(hessian + np.diag(prior), gradient - prior * so_far)

    carried = np.hypot(*(jacobian @ step))
    reach = float(np.sqrt(weight @ carried**2 / (weight.sum() + 1e-9)))
    error = float(np.sqrt(noise / np.linalg.eigvalsh(hessian[:2, :2])[0]))
    return step / max(1, reach / 0.8), reach, error


def _length(field: np.ndarray) -> float:
    return float(np.einsum("cyx,cyx->y", field, field).sum()) ** 0.5
