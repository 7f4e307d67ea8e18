"""The bilateral solver as a differentiable function."""

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import splu
from torch import Tensor


class _Solve(torch.autograd.Function):
    @staticmethod
    def forward(ctx, target, confidence, guide, sigma_space, sigma_guide, smoothness):
        b, c, h, w = target.shape
        position = np.indices((b, h, w)).transpose(1, 2, 3, 0) / (0.5, sigma_space, sigma_space)
        colour = guide.detach().permute(0, 2, 3, 1).double().numpy() / sigma_guide
        cell = np.floor(np.concatenate([colour, position], 3)).astype(np.int64).reshape(-1, 6)
        cell -= cell.min(0)
        strides = np.cumprod([1, *(cell.max(0) + 2)[:-1]])
        keys, vertex, mass = np.unique(cell @ strides, return_inverse=True, return_counts=True)
        size, pairs = len(keys), []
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
        data = np.bincount(vertex, confidence.detach().numpy().ravel())
        matrix = sparse.diags_array(smoothness * affinity.sum(1) + data) - smoothness * affinity
        splat = sparse.csr_array((np.ones(len(vertex)), (vertex, np.arange(len(vertex)))))
        lu = splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})

        def apply(x):
            flat = x.detach().permute(0, 2, 3, 1).reshape(-1, c).double().numpy()
            return torch.from_numpy(lu.solve(splat @ flat)[vertex]).view(b, h, w, c).permute(0, 3, 1, 2).to(x)

        ctx.solve = apply
        out = apply(target * confidence).contiguous()
        ctx.save_for_backward(target, confidence, out)
        return out

    @staticmethod
    def backward(ctx, gradient):
        target, confidence, out = ctx.saved_tensors
        adjoint = ctx.solve(gradient)
        return adjoint * confidence, (adjoint * (target - out)).sum(1, keepdim=True), None, None, None, None


def bilateral_solve(
    target: Tensor, guide: Tensor, confidence=None, sigma_space=5, sigma_guide=(7, 3, 3), smoothness=12000
) -> Tensor:
    target = target.to(torch.promote_types(target.dtype, torch.float32))
    confidence = torch.ones_like(target[:, :1]) if confidence is None else confidence.to(target).clamp_min(1e-6)
    return _Solve.apply(target, confidence, guide, sigma_space, sigma_guide, smoothness)
