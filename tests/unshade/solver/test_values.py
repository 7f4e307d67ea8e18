import cv2
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.unshade.solver.problems import REQUIRED, error, oracle, problem
from unshade import UnshadeError, bilateral_solve, read_image
from unshade.solver import photo_guide, system


@pytest.mark.parametrize(("dtype", "limit"), [(torch.float32, REQUIRED / 2), (torch.float64, 1e-8)])
def test_matches_the_exact_solution(device, dtype, limit):
    target, guide, confidence = problem(dtype=dtype, device=device)
    solved = bilateral_solve(target, guide)
    assert (solved.shape, solved.dtype, solved.device) == (target.shape, dtype, target.device)
    assert error(solved, oracle(target, guide)) < limit
    assert error(bilateral_solve(target, guide, confidence), oracle(target, guide, confidence)) < limit


def test_matches_on_a_photograph(device, data):
    pixels = cv2.resize(read_image(data / "photos/835.jpg"), (256, 192), interpolation=cv2.INTER_AREA)
    target = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(device)
    guide = photo_guide(target)
    assert error(bilateral_solve(target, guide), oracle(target, guide)) < REQUIRED


@given(
    size=st.tuples(st.integers(1, 40), st.integers(1, 40)),
    sigma_space=st.sampled_from([0.7, 1, 2.5, 8, 100]),
    sigma_guide=st.tuples(*[st.sampled_from([0.1, 2.3, 7, 500])] * 3),
    smoothness=st.sampled_from([0, 0.01, 30, 1e6]),
)
def test_matches_at_any_settings(size, sigma_space, sigma_guide, smoothness):
    target, guide, confidence = problem(*size)
    guide = guide.round() - 60.5  # negative, and often on a cell's border
    settings = {"sigma_space": sigma_space, "sigma_guide": sigma_guide, "smoothness": smoothness}
    truth = oracle(target, guide, confidence, **settings)
    assert error(bilateral_solve(target, guide, confidence, **settings), truth) < REQUIRED


@pytest.mark.parametrize("size", [(1, 1), (1, 70), (70, 1), (6, 1500)])
def test_odd_shapes(device, size):
    target, guide, _ = problem(*size, channels=1, device=device)
    assert error(bilateral_solve(target, guide), oracle(target, guide)) < REQUIRED


@pytest.mark.parametrize("noise", [3, 200])
def test_noise(device, noise):
    target, guide, _ = problem(40, 40, device=device, noise=noise)
    assert error(bilateral_solve(target, guide), oracle(target, guide)) < REQUIRED


def test_flat_images(device):
    target, guide, _ = problem(120, 160, device=device)
    flat = torch.full_like(guide, 50)
    assert error(bilateral_solve(target, flat), oracle(target, flat)) < REQUIRED
    assert error(bilateral_solve(flat, guide), flat.cpu().double()) < REQUIRED
    assert not bilateral_solve(0 * target, guide).any()


@pytest.mark.parametrize("columns", [20, 40, 80])
def test_zero_confidence_is_right_where_it_is_zero(device, columns):
    target, guide, confidence = problem(device=device)
    confidence[..., :columns] = 0
    solved, truth = bilateral_solve(target, guide, confidence), oracle(target, guide, confidence)
    assert error(solved[..., :columns], truth[..., :columns]) < REQUIRED


def test_a_faint_image_converges_beside_a_bright_one(device):
    target, guide, _ = problem(device=device)
    target[0] *= 1e6
    guide[0] = 0
    assert error(bilateral_solve(target, guide), oracle(target, guide)) < REQUIRED


def test_layout_does_not_matter(device):
    tensors = [tensor.transpose(2, 3)[..., ::2] for tensor in problem(device=device)]
    tensors[0] = tensors[0].contiguous(memory_format=torch.channels_last)
    before = [tensor.clone() for tensor in tensors]
    assert error(bilateral_solve(*tensors), oracle(*tensors)) < REQUIRED
    assert all(map(torch.equal, tensors, before))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
def test_autocast_costs_no_precision(device, dtype):
    target, guide, confidence = problem(dtype=dtype, device=device)
    with torch.autocast(device, torch.bfloat16):
        solved = bilateral_solve(target.requires_grad_(), guide, confidence)
        solved.sum().backward()
    assert (solved.dtype, target.grad.dtype) == (torch.float32, dtype)
    assert error(solved, oracle(target, guide, confidence)) < REQUIRED


def test_a_guide_of_bytes(device):
    target, guide, _ = problem(device=device)
    guide = guide.clamp(0, 255).byte()
    assert error(bilateral_solve(target, guide), oracle(target, guide)) < REQUIRED


def test_the_cpu_gives_the_same_bits_on_any_threads_and_in_any_batch():
    target, guide, _ = problem(images=3)
    alone = bilateral_solve(target[1:2], guide[1:2])
    torch.set_num_threads(2)
    try:
        with torch.inference_mode():
            together = bilateral_solve(target.clone(), guide.clone())
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)
    assert torch.equal(together[1:2], alone)


def test_an_unconverged_answer_is_refused(device, monkeypatch):
    monkeypatch.setattr(system, "MAX_STEPS", 1)
    with pytest.raises(UnshadeError, match="did not converge"):
        bilateral_solve(*problem(device=device))


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
@pytest.mark.parametrize("spoilt", [0, 2])
def test_what_is_not_finite_gives_nan(device, spoilt, value):
    tensors = problem(20, 20, images=1, device=device)
    tensors[spoilt][0, 0, 3, 3] = value
    assert bilateral_solve(*tensors).isnan().all()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("target", torch.zeros(3, 8, 8)),
        ("target", torch.zeros(2, 3, 8, 8, dtype=torch.uint8)),
        ("guide", torch.zeros(2, 1, 8, 8)),
        ("guide", torch.full((2, 3, 8, 8), torch.nan)),
        ("guide", torch.linspace(0, 1e12, 384).view(2, 3, 8, 8)),
        ("confidence", torch.zeros(2, 1, 8, 9)),
        ("sigma_space", 0),
        ("sigma_guide", (7, 3)),
        ("sigma_guide", 7),
        ("smoothness", -1),
        ("smoothness", float("nan")),
        ("tolerance", 0),
    ],
)
def test_bad_arguments_are_named(name, value):
    target, guide, _ = problem(8, 8)
    with pytest.raises(UnshadeError, match=name):
        bilateral_solve(**{"target": target, "guide": guide, name: value})
