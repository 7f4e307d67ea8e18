"""The bilateral solver in SciPy: solved exactly, and as it is usually run (Jacobi-preconditioned CG).

`exact` is the oracle of the tests and `jacobi_cg` the speed baseline. Arrays are (H, W, C).
"""

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import cg, splu


def system(guide, confidence=None, sigma_space=5, sigma_guide=(7, 3, 3), smoothness=12000):
    """The splat matrix S and the matrix A, such that the solution is S^T A^-1 S (confidence target)."""
    position = np.indices(guide.shape[:2]).transpose(1, 2, 0) / sigma_space
    cell = np.floor(np.dstack([position, guide / np.array(sigma_guide, float)])).astype(np.int64)
    cell = cell.reshape(-1, 5)
    cell -= cell.min(0)
    strides = np.cumprod([1, *(cell.max(0) + 2)[:-1]])  # a spare cell per axis: neighbours never wrap
    keys, vertex, mass = np.unique(cell @ strides, return_inverse=True, return_counts=True)
    size = len(keys)
    pairs = []
    for stride in strides:
        found = np.searchsorted(keys, keys + stride).clip(max=size - 1)
        here = np.flatnonzero(keys[found] == keys + stride)
        pairs.append([here, found[here]])
    low, high = np.hstack(pairs)
    links = sparse.csr_array((np.ones(len(low)), (low, high)), (size, size))
    blur = links + links.T + 10 * sparse.eye_array(size)
    scale = np.ones(size)
    for _ in range(10):
        scale = np.sqrt(scale * mass / (blur @ scale))
    affinity = sparse.diags_array(scale) @ blur @ sparse.diags_array(scale)
    data = mass if confidence is None else np.bincount(vertex, confidence.ravel())
    matrix = sparse.diags_array(smoothness * affinity.sum(1) + data) - smoothness * affinity
    splat = sparse.csr_array((np.ones(len(vertex)), (vertex, np.arange(len(vertex)))))
    return splat, matrix.tocsr()


def exact(target, guide, confidence=None, **settings):
    """`confidence` is (H, W, 1). Its floor gives a region of zero confidence an answer."""
    if confidence is not None:
        confidence = np.maximum(confidence, 1e-6)
        target = target * confidence
    splat, matrix = system(guide, confidence, **settings)
    factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return (splat.T @ factors.solve(splat @ target.reshape(-1, target.shape[2]))).reshape(target.shape)


def jacobi_cg(target, guide, iterations=200):
    splat, matrix = system(guide)
    jacobi, mass = sparse.diags_array(1 / matrix.diagonal()), splat.sum(1)
    sides = (splat @ target.reshape(-1, target.shape[2])).T
    solved = [cg(matrix, b, b / mass, rtol=1e-9, maxiter=iterations, M=jacobi)[0] for b in sides]
    return (splat.T @ np.stack(solved, 1)).reshape(target.shape)


def per_image(solve, *batches, **settings):
    """Call `solve` on each image of (B, C, H, W) tensors, on the host. The result is float64."""
    arrays = [batch.detach().cpu().double().permute(0, 2, 3, 1).contiguous().numpy() for batch in batches]
    solved = [solve(*image, **settings) for image in zip(*arrays, strict=True)]
    return torch.from_numpy(np.stack(solved)).permute(0, 3, 1, 2)


class _Baseline(torch.autograd.Function):
    """The operator is symmetric, so the backward pass is the same call on the gradient."""

    @staticmethod
    def forward(ctx, target, guide):
        ctx.guide = guide
        return per_image(jacobi_cg, target, guide).to(target)

    @staticmethod
    def backward(ctx, gradient):
        return per_image(jacobi_cg, gradient, ctx.guide).to(gradient), None


def baseline_solve(target, guide):
    """`jacobi_cg` as a torch layer, to stand in for `unshade.bilateral_solve(target, guide)`."""
    return _Baseline.apply(target, guide)
