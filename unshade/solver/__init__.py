"""The fast bilateral solver (Barron and Poole 2016): batched, differentiable and converged."""

from unshade.solver.guide import photo_guide
from unshade.solver.layer import bilateral_solve

__all__ = ["bilateral_solve", "photo_guide"]
