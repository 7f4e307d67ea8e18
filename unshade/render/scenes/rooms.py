"""A furnished room, lit by its windows, the sun, its own lamps or a photographer's."""

import itertools

import cv2
import numpy as np
from numpy.random import Generator

from unshade.render.assets import Assets
from unshade.render.meshes import Shape, bounds, placed
from unshade.render.patterns import log_uniform
from unshade.render.scenery import EVERY_WAY, Emitter, Lamp, Scenery, Viewpoint, axes, softbox, sun
from unshade.render.scenes import props
from unshade.render.scenes.props import material
from unshade.render.scenes.shapes import slab
from unshade.render.scenes.walls import Style, Wall, wall

_USES = {
    "living": "living room: (?!chair)|radiator",
    "bedroom": "bedroom: .*(bed|wardrobe|chest|cupboard|shelves|table|futon)|armchair|desk$",
    "kitchen": "kitchen: .*(cabinet|fridge|refrig|stove|oven|machine|cooker|sink|hood|island)",
    "bathroom": "bathroom|washing machine",
    "office": "office|bookcase|shelves|locker|cardboard|workbench",
}
_ANYTHING = "^(living|bedroom|office|misc|characters|kitchen)"


def room(rng: Generator, assets: Assets) -> Scenery:
    built = _Room(rng, assets)
    return Scenery(built.objects, built.camera, built.lamp, clearance=0.85)


class _Room:
    def __init__(self, rng: Generator, assets: Assets) -> None:
        self.rng, self.assets, self.style = rng, assets, Style.random(rng)
        self.use = rng.choice(list(_USES), p=[0.33, 0.2, 0.18, 0.12, 0.17])
        self.half = rng.uniform(1.3, 2, 2) if self.use == "bathroom" else rng.uniform(1.8, 3.6, 2)
        self.hall = self.use != "bathroom" and rng.random() < 0.14
        self.half *= 1.6 if self.hall else 1
        self.objects: Shape = []
        self.sights: list[np.ndarray] = []
        self.bulbs: list[np.ndarray] = []
        self.windows: list[Emitter] = []
        self._floor_and_ceiling()
        counts = [rng.choice([1, 1, 2, 3]), rng.choice([0, 0, 0, 1]), 0, 0]
        for side, count in enumerate(rng.permutation(counts)):
            self._side(side, wall(rng, assets, self.style, self.half[side % 2], count))
        if self.use != "bathroom":
            self._middle()

    def camera(self, rng: Generator) -> Viewpoint:
        target = self.sights[rng.integers(len(self.sights))] + rng.normal(0, 0.25, 3)
        if rng.random() < 0.25:  # a closer look at one thing
            eye = target + rng.uniform(1.2, 2.2) * axes(self._anywhere(rng, 0.6, 1.3, 2.4) - target)[2]
            eye = np.clip(
                eye,
                [-0.9 * self.half[0], 0.6, -0.9 * self.half[1]],
                [0.9 * self.half[0], 2, 0.9 * self.half[1]],
            )
            return Viewpoint(eye, target, rng.uniform(30, 60))
        eye = max(
            (self._anywhere(rng, 0.85, 0.9, 1.7) for _ in range(3)),
            key=lambda at: np.linalg.norm(at - target),
        )
        target[1] = eye[1] + (target[1] - eye[1]) * rng.uniform(-0.1, 1)
        return Viewpoint(eye, target, rng.uniform(42, 85))

    def lamp(self, rng: Generator, camera: Viewpoint, number: int) -> Lamp:
        kind = rng.choice(
            ["window", "sun", "fixture", "studio"], p=[0, 0.2, 0.3, 0.5] if number else [0.9, 0.1, 0, 0]
        )
        if kind == "window":
            windows = [self.windows[i] for i in rng.permutation(len(self.windows))[:3]]
            area = 4 * np.linalg.norm(windows[0].across) * np.linalg.norm(windows[0].up)
            return Lamp(windows, kind, outside=float(np.pi / area))
        if kind == "sun":
            window = self.windows[rng.integers(len(self.windows))]
            towards = (
                -window.aim + rng.uniform(-1.2, 1.2) * axes(window.aim)[0] + [0, rng.uniform(0.15, 1.2), 0]
            )
            return Lamp(
                [sun(towards, rng.choice([0.005, 0.005, 0.02]))], kind, outside=rng.uniform(0.2, 1) * 1e-4
            )
        if kind == "fixture" and self.bulbs and rng.random() < 0.5:
            bulbs = [softbox(at, at - [0, 1, 0], 0.03, EVERY_WAY) for at in self.bulbs[:3]]
            return Lamp(bulbs, kind)
        if kind == "fixture":
            return self._ceiling_lights(rng)
        return self._photographers_lamp(rng, camera)

    def _ceiling_lights(self, rng: Generator) -> Lamp:
        """Spots that scallop the walls, bare bulbs, or flat panels."""
        height, style = self.style.height, rng.integers(3)
        drop, size, beam = [
            (0.2, 0.02, (edge := rng.uniform(0.4, 0.8), edge + 0.18)),
            (rng.uniform(0.3, 0.7), log_uniform(rng, 0.02, 0.15), EVERY_WAY),
            (0.2, rng.uniform(0.15, 0.6), (0, 1)),
        ][style]
        places = [
            self._anywhere(rng, 0.85, height - drop, height - drop) for _ in range(rng.choice([1, 1, 2, 3]))
        ]
        return Lamp([softbox(at, at - [0, 1, 0], size, beam) for at in places], "ceiling")

    def _photographers_lamp(self, rng: Generator, camera: Viewpoint) -> Lamp:
        """A flash, a spot or a softbox near the camera, aimed at the scene or bounced off the room."""
        reach = [0.85 * self.half[0], self.style.height - 0.45, 0.85 * self.half[1]]
        at = camera.eye + rng.normal(0, rng.choice([0.15, 0.7, 1.3]), 3) + [0, 0.3, 0]
        at = np.clip(at, [-reach[0], 0.9, -reach[2]], reach)
        aim = axes(camera.target - at)[2] * rng.choice([1.5, 1.5, -0.5]) + rng.normal(0, 0.45, 3)
        edge = rng.uniform(0.3, 0.85)
        beam = [EVERY_WAY, EVERY_WAY, (0, 1), (0, 1), (edge, edge + 0.14)][rng.integers(5)]
        return Lamp([softbox(at, at + aim, log_uniform(rng, 0.015, 0.5), beam)])

    def _anywhere(self, rng: Generator, reach: float, low: float, high: float) -> np.ndarray:
        x, z = rng.uniform(-reach, reach, 2) * self.half
        return np.array([x, rng.uniform(low, high), z])

    def _floor_and_ceiling(self) -> None:
        rng, height = self.rng, self.style.height
        x, z = ((-side - 0.05, side + 0.05) for side in self.half)
        ceiling = material(rng, "ceiling", 0, 0.1)
        self.objects += slab(self.style.floor, x, (-0.1, 0), z)
        self.objects += slab(ceiling, x, (height, height + 0.1), z)
        if rng.random() < 0.2:
            beams = ceiling if rng.random() < 0.6 else self.style.trim
            for at in np.arange(x[0] + 0.5, x[1], rng.uniform(0.7, 1.8)):
                self.objects += slab(beams, (at, at + 0.14), (height - 0.16, height), z)
        if rng.random() < 0.15:  # strip lights and vents
            fitting = material(rng, "trim", 0.5, 0)
            for a, b in itertools.product(*(np.arange(0.8 - side, side - 0.6, 1.6) for side in self.half)):
                self.objects += slab(fitting, (a, a + 0.15), (height - 0.07, height), (b - 0.4, b + 0.4))
        if rng.random() < 0.4:
            rug = material(rng, rng.choice(["cloth", "print"]), 0, 0.7)
            half = self.half * rng.uniform(0.3, 0.6, 2)
            self.objects += slab(rug, (-half[0], half[0]), (0, 0.012), (-half[1], half[1]))
        if rng.random() < 0.3:
            self.bulbs.append(self._anywhere(rng, 0.4, height - 0.9, height - 0.4))
            self.objects += placed(props.shaded_lamp(rng, 0), at=self.bulbs[-1])

    def _side(self, side: int, built: Wall) -> None:
        """A wall and the furniture along it."""
        rng, half, turn = self.rng, self.half[side % 2], (0, side * np.pi / 2, 0)
        rotation = cv2.Rodrigues(np.array(turn))[0]
        origin = rotation @ [0, 0, -self.half[1 - side % 2]]
        self.objects += placed(built.shape, turn=turn, at=origin)
        for (left, right), (low, high) in built.windows:
            centre = origin + rotation @ [(left + right) / 2, (low + high) / 2, -self.style.thickness]
            across, up = rotation @ [(right - left) / 2, 0, 0], np.array([0, (high - low) / 2, 0])
            self.windows.append(Emitter(centre, across, up, rotation @ [0, 0, 1]))
            self.sights.append(centre * [1, 0.7, 1])
        if built.beyond is not None:
            self.sights.append(origin + rotation @ (built.beyond * [1, 0.5, 0]))
            if rng.random() < 0.4:
                self.bulbs.append(origin + rotation @ built.beyond)
        x = -half + rng.uniform(0, 0.7)
        for _ in range(8):
            shape, lift = self._furniture()
            width, height, depth = np.subtract(*bounds(shape)[::-1])
            blocks = height + lift > 1.15 and not built.is_free(x, x + width)
            if x + width < half and not blocks and depth < 1.2 * self.half.min():
                self._add(
                    shape, side * np.pi / 2, origin + rotation @ [x + width / 2, lift, depth / 2 + 0.03]
                )
                x += width
            x += rng.exponential(0.2)
            if x > half - 0.4:
                break

    def _furniture(self) -> tuple[Shape, float]:
        rng, assets, draw = self.rng, self.assets, self.rng.random()
        if draw < 0.07:
            return props.plant(rng, assets, rng.uniform(0.6, 1.6)), 0
        if draw > 0.96:
            return props.staircase(rng, self.style.height), 0
        if draw < 0.66 and (
            found := assets.model(rng, _USES[self.use] if draw > 0.17 else _ANYTHING, 0.5, 2.8)
        ):
            return found
        width = rng.uniform(0.6, 2.4)
        kinds = {
            "living": "ccsstf",
            "bedroom": "bbbcws",
            "kitchen": "ckkkw",
            "bathroom": "ccw",
            "office": "csstw",
        }
        match rng.choice(list(kinds[self.use])):
            case "b":
                return props.bed(rng), 0
            case "s":
                return props.shelves(rng, assets, (min(width, 1.4), rng.uniform(0.8, 2.1), 0.3)), 0
            case "t":
                return props.table(rng, (width, rng.uniform(0.45, 0.8), 0.6)), 0
            case "f":
                return props.seat(rng, 1 + width / 2), 0
            case "w":
                return props.cabinet(rng, (min(width, 1.6), rng.uniform(1.6, 2.2), 0.55)), 0
            case "k":
                below = props.cabinet(rng, (width, 0.9, 0.6))
                above = props.cabinet(rng, (width, 0.75, 0.32), below[0].material)
                return below + placed(above, at=(0, 1.4, -0.14)), 0
        return props.cabinet(rng, (width, rng.uniform(0.5, 1), 0.5)), rng.choice([0, 0, 0.2])

    def _middle(self) -> None:
        """A table with chairs round it, rows of desks, or a few loose pieces."""
        rng, draw = self.rng, self.rng.random()
        size = (rng.uniform(0.7, 1.6), 0.75, rng.uniform(0.55, 0.9))
        table, _ = self.assets.model(rng, "(living room|office).*(table|desk)", 0.7, 2) or (
            props.table(rng, size),
            0,
        )
        chair, _ = self.assets.model(rng, "(living|office|kitchen).*(chair|seat|stool)", 0.6, 1.2) or (
            props.seat(rng, 0.5),
            0,
        )
        width, height, depth = np.subtract(*bounds(table)[::-1])
        centre = self._anywhere(rng, 0.25, 0, 0)
        if draw < (0.6 if self.hall else 0.12):
            if sum(len(mesh.faces) for mesh in table + chair) > 5000:
                table, chair, (width, _, depth) = props.table(rng, size), props.seat(rng, 0.5), size
            for x in np.arange(1 - self.half[0], self.half[0] - 0.9, width + 0.5)[:5]:
                for z in np.arange(1.1 - self.half[1], self.half[1] - 1.2, depth + 0.8)[:6]:
                    self._add(table, 0, np.array([x, 0, z]), most=1)
                    self._add(chair, np.pi, np.array([x, 0, z + depth / 2 + 0.1]), most=0)
        elif draw < 0.6:
            cloth = props.draped(rng, (width, height, depth), 0.25, 0.1) if rng.random() < 0.2 else []
            self._add(table + cloth, 0, centre, most=8)
            for angle in rng.permutation(4)[: rng.integers(5) * (height > 0.6)] * np.pi / 2:
                away = np.array([np.sin(angle) * (width / 2 + 0.15), 0, np.cos(angle) * (depth / 2 + 0.15)])
                self._add(chair, angle + np.pi + rng.normal(0, 0.2), centre + away, most=0)
        else:
            for _ in range(rng.integers(1, 4) + 4 * self.hall):
                shape, _ = self.assets.model(rng, _ANYTHING, 0.4, 1.9) or (chair, 0)
                self._add(shape, rng.uniform(0, 7), self._anywhere(rng, 0.5, 0, 0))

    def _add(self, shape: Shape, angle: float, at: np.ndarray, most: int = 5) -> None:
        """Put furniture in place, with up to `most` things on top of it."""
        rng, (low, high), top = self.rng, bounds(shape), props.top_of(shape)
        self.sights.append(at + np.array([0, min(top, 1.2), 0]))
        rotation = cv2.Rodrigues(np.array([0.0, angle, 0]))[0]
        self.objects += placed(shape, turn=(0, angle, 0), at=at)
        for _ in range(rng.integers(most + 1) * (0.25 < top < 1.5)):
            spot, draw = (
                at + rotation @ ((high - low) * rng.uniform(-0.36, 0.36, 3) * [1, 0, 1] + [0, top, 0]),
                rng.random(),
            )
            if draw < 0.1:
                small = props.shaded_lamp(rng, height := rng.uniform(0.35, 0.55))
                self.bulbs.append(spot + np.array([0, height, 0]))
            elif draw < 0.2:
                small = props.plant(rng, self.assets, 0.4)
            elif top < 0.65 and high[1] > top + 0.2:  # a seat or a bed
                small = props.cushion(rng, (0.42, 0.38, 0.18), material(rng, "cloth", 0, 0.5))
            else:
                small = props.clutter(rng, self.assets, rng.uniform(0.15, 0.45))
            self.objects += placed(small, turn=(0, angle + rng.normal(0, 0.6), 0), at=spot)
