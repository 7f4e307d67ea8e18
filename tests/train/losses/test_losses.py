import pytest
import torch

from train.losses import logarithmic, paper

ALL = torch.ones(2, 1, 32, 32)


def noise(channels, seed):
    return torch.rand(2, channels, 32, 32, generator=torch.Generator().manual_seed(seed)) + 0.1


@pytest.mark.parametrize("loss", [paper.scale_invariant, paper.disagreement])
def test_neither_rescaling_nor_zero_lowers_a_paper_loss(loss):
    prediction, target = noise(3, 0), noise(3, 1)
    plain = loss(prediction, target, ALL)
    assert plain > 0.01
    for scale in (1e-3, 50):
        assert loss(prediction * scale, target, ALL) == pytest.approx(float(plain), rel=1e-3)
    assert loss(prediction * 0, target, ALL) > plain
    assert loss(target * 3, target, ALL) == pytest.approx(0, abs=1e-6)


def test_true_layers_have_no_paper_loss_and_dimming_both_of_a_pair_gains_nothing():
    paint, lights = noise(3, 0), torch.stack([noise(1, 1), noise(1, 2)], 1)
    paints = torch.stack([paint, 2 * paint], 1)
    images = paint[:, None] * lights
    assert paper.synthetic_loss((paint, lights[:, 0]), images[:, 0], paint, ALL) < 1e-6
    assert paper.real_loss(paints, lights, images, ALL) < 1e-6
    wrong = paper.real_loss(images, lights, images, ALL)
    assert paper.real_loss(images / 100, lights / 100, images, ALL) == pytest.approx(float(wrong), rel=1e-3)


def test_masked_pixels_count_for_nothing():
    valid, truth = ALL.clone(), noise(1, 0)
    valid[..., :11] = 0
    spoilt = torch.where(valid > 0, truth, 9)
    assert paper.scale_invariant(spoilt, truth, valid) < 1e-9
    assert logarithmic.layer_error(spoilt - truth, valid) < 1e-7
    assert paper.scale_invariant(spoilt, truth, valid * 0) == logarithmic.layer_error(spoilt, valid * 0) == 0


def test_layer_error_ignores_scale_alone():
    error = noise(1, 0)
    assert logarithmic.layer_error(error + 3, ALL) == pytest.approx(
        float(logarithmic.layer_error(error, ALL)), rel=1e-4
    )
    assert logarithmic.layer_error(error, ALL) > 0.1


def test_inconsistency_rewards_neither_flattening_nor_an_invented_ramp():
    paint = 3 * noise(1, 0)
    pair = paint + 0.5 * noise(2, 1)
    plain = logarithmic.inconsistency(pair, paint, ALL)
    assert all(logarithmic.inconsistency(pair * scale, paint, ALL) > plain for scale in (0, 0.5, 2))
    assert logarithmic.inconsistency(pair + torch.linspace(0, 4, 32), paint, ALL) > 0.95 * plain
    assert logarithmic.inconsistency(paint.expand(-1, 2, -1, -1), paint, ALL) < 0.05 * plain


def test_what_every_lighting_shows_is_paint_and_what_half_of_them_show_is_not():
    paint = torch.zeros(1, 4, 32, 32)
    paint[..., 16:] = 1
    witnesses = paint.clone()
    witnesses[:, :2, 20:] -= 2
    witnesses[:, 2, :, 16:] += 5
    assert (logarithmic.steady_layer(witnesses, ALL[:1]) - (paint[:, :1] - 0.5)).abs().max() < 1e-3
