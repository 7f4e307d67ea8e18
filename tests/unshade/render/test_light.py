import numpy as np

from unshade.render.light.bvh import Bvh
from unshade.render.light.trace import trace
from unshade.render.meshes import Material, made_of, placed
from unshade.render.scenery import EVERY_WAY, Lamp, Scenery, Viewpoint, softbox
from unshade.render.scenes.shapes import panel, slab

EYE = np.array([0, 0, 1.0])


def traced(objects, lamp, colour=(0.5, 0.5, 0.5)):
    def paint(canvas):
        return np.full((*canvas.shape, 3), colour, np.float32), np.float32([colour] * len(canvas.materials))

    scenery = Scenery(objects, lambda _: Viewpoint(EYE, np.zeros(3), 90), lambda *_: lamp)
    return trace(scenery, (64, 64), 1, [paint], 0)


def test_rays_meet_what_a_search_of_every_triangle_finds():
    rng = np.random.default_rng(0)
    corners = np.float32(rng.uniform(-1, 1, (300, 1, 3)) + rng.normal(0, 0.15, (300, 3, 3)))
    origins, ways = rng.normal(0, 0.5, (2, 200, 3))
    ways[:20, 1:] = 0  # along an axis, where the slabs' test divides by zero
    edges = np.broadcast_to((corners[:, 1:] - corners[:, :1]).swapaxes(1, 2), (200, 300, 3, 2))
    system = np.concatenate([edges, np.broadcast_to(-ways[:, None, :, None], (200, 300, 3, 1))], 3)
    u, v, t = np.linalg.solve(system, (origins[:, None] - corners[:, 0])[..., None])[..., 0].transpose(
        2, 0, 1
    )
    t = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf)

    bvh = Bvh(corners)
    hits = bvh.nearest(origins.T, ways.T, np.ones(200, bool))
    np.testing.assert_array_equal(hits.face, np.where(np.isfinite(t.min(1)), t.argmin(1), -1))
    np.testing.assert_array_equal(bvh.blocked(origins.T, ways.T, np.full(200, 0.4)), t.min(1) < 0.4)


def test_shading_on_a_wall_follows_the_cosine_and_inverse_square_laws():
    shading = traced(placed(panel(), 2), Lamp([softbox(EYE, np.zeros(3), 0.001)])).shading[0, ..., 0]
    across = (np.arange(64) - 31.5) / 32
    expected = (1 + across**2 + across[:, None] ** 2) ** -2
    np.testing.assert_allclose(shading / shading.mean(), expected / expected.mean(), rtol=0.02)


def test_a_shadow_falls_where_geometry_says():
    card = made_of(placed(panel(), 0.1, at=(3, 0, 3)), Material())
    direct = traced(
        placed(panel(), 2) + card, Lamp([softbox(np.array([6, 0, 6.0]), np.zeros(3), 0.001)])
    ).direct[0]
    # Halfway to the lamp, the card's shadow is twice its size: 0.2 to each side, or 6.4 pixels.
    np.testing.assert_array_equal(np.flatnonzero(direct[32] < 0.3 * direct[0, 32]), np.arange(26, 38))


def test_a_closed_room_returns_its_light_by_the_geometric_series_in_its_own_colour():
    colour = np.array([0.5, 0.3, 0.1])
    room = slab(Material(), (-1.01, 1.01), (-1.01, 1.01), (-0.01, 2.01))
    result = traced(room, Lamp([softbox(EYE, np.zeros(3), 0.001, EVERY_WAY)]), colour)
    direct = result.direct[0].mean()
    bounced = result.shading[0].mean((0, 1)) - direct
    np.testing.assert_allclose(bounced / direct, colour / (1 - colour), rtol=0.12)
