"""Mesa's boids as NPCs, under a fixed or a moving camera, and the ways they can misbehave."""

from typing import Any

import cv2
import numpy as np
from mesa.examples.basic.boid_flockers.model import BoidFlockers
from numpy.typing import NDArray

FPS = 30
WIDTH, HEIGHT = 384, 216
POPULATION = 40
SPEED = 1.8  # pixels a frame
FAULTS = ["stuck", "jitter", "too_fast", "spinning", "teleporting", "vanishing", "piling_up"]
# No signal or threshold was chosen with these.
SET_ASIDE = ["too_slow", "zigzag", "scattering", "marching", "stop_and_go", "backtracking"]
SUBPIXEL_BITS = 4


class Flock:
    """A torus the size of the screen, so that every NPC is always in view."""

    def __init__(self, seed: int, moving_camera: bool) -> None:
        self.rng = np.random.default_rng(seed)
        self.model = BoidFlockers(
            POPULATION, WIDTH, HEIGHT, SPEED, vision=36, separation=18,
            cohere=0.0015, separate=0.03, match=0.08, seed=seed,
        )  # fmt: skip
        self.moving_camera = moving_camera
        self.camera = np.zeros(2)
        self.camera_velocity = np.zeros(2)
        self.camera_wish = np.zeros(2)
        self.ground = _terrain() if moving_camera else np.full((HEIGHT, WIDTH, 3), 48, np.uint8)
        self.steps = 0
        self.fault: str | None = None
        self.faulty: list[Any] = []
        for _ in range(5 * FPS):  # let flocks form
            self.step()

    def set_fault(self, kind: str | None) -> None:
        share = self.rng.uniform(0.25, 0.5) if kind else 0
        self.fault, self.faulty = kind, list(self.model.agents)[: round(share * POPULATION)]

    def step(self) -> None:
        self.steps += 1
        for agent in self.model.agents:
            if agent in self.faulty:
                self._misbehave(agent)
            else:
                agent.step()
        if self.moving_camera:
            if self.rng.random() < 1 / (2 * FPS):
                self.camera_wish = self.rng.normal(0, 2, 2)
            self.camera_velocity += 0.08 * (self.camera_wish - self.camera_velocity)
            self.camera += self.camera_velocity

    def _misbehave(self, agent: Any) -> None:
        if self.fault == "jitter":
            agent.position = agent.position + self.rng.normal(0, SPEED, 2)
        elif self.fault == "too_fast":
            agent.step()
            agent.position = agent.position + agent.direction * SPEED * 1.2
        elif self.fault == "spinning":
            agent.direction = np.array([[0.955, -0.296], [0.296, 0.955]]) @ agent.direction
            agent.position = agent.position + agent.direction * SPEED
        elif self.fault == "teleporting" and self.rng.random() < 0.15:
            agent.position = self.rng.random(2) * (WIDTH, HEIGHT)
        elif self.fault == "piling_up":
            towards = self.faulty[0].position - agent.position
            agent.position = agent.position + towards / max(np.linalg.norm(towards), 4) * SPEED
        elif self.fault in SET_ASIDE:
            start = np.array(agent.position)
            agent.step()
            agent.position = start + self._stride(agent.direction, start) * SPEED
        elif self.fault != "stuck":
            agent.step()

    def _stride(self, heading: NDArray[Any], place: NDArray[Any]) -> NDArray[Any]:
        """What becomes of a step that the flock's rules would take along `heading`."""
        if self.fault == "scattering":
            away = place - [own.position for own in self.model.agents]
            push = (away / (1 + np.linalg.norm(away, axis=1, keepdims=True) ** 3)).sum(axis=0)
            return push / max(np.linalg.norm(push), 1e-9)
        return {
            "too_slow": 0.4 * heading,
            "zigzag": heading + heading[::-1] * (1, -1) * (-1) ** (self.steps // 4),
            "marching": np.array([1.0, 0.0]),
            "stop_and_go": heading * (self.steps // 10 % 2),
            "backtracking": heading * (-1 if self.steps % 12 < 4 else 1),
        }[self.fault]

    def draw(self) -> NDArray[np.uint8]:
        shift = np.array([[1, 0, -self.camera[0] % WIDTH], [0, 1, -self.camera[1] % HEIGHT]])
        picture = cv2.warpAffine(self.ground, shift, (WIDTH, HEIGHT), borderMode=cv2.BORDER_WRAP)
        for agent in self.model.agents:
            if self.fault == "vanishing" and agent in self.faulty:
                continue
            x, y = (agent.position - self.camera) % (WIDTH, HEIGHT) * 2**SUBPIXEL_BITS
            radius = 4 * 2**SUBPIXEL_BITS
            colour = (235, 200, 150)
            cv2.circle(picture, (int(x), int(y)), radius, colour, -1, cv2.LINE_AA, SUBPIXEL_BITS)
        if self.moving_camera:
            picture[-18:] = (30, 30, 50)
            font = cv2.FONT_HERSHEY_SIMPLEX
            cv2.putText(picture, "HERD 40   GOLD 120", (6, HEIGHT - 5), font, 0.4, (240, 240, 240))
        return np.asarray(picture, np.uint8)


def _terrain() -> NDArray[np.uint8]:
    """Grass and rocks that tile, the same in every recording."""
    rng = np.random.default_rng(0)
    height = np.zeros((HEIGHT, WIDTH))
    for blur in (1.5, 4, 12):
        tiled = cv2.GaussianBlur(np.tile(rng.normal(size=height.shape), (3, 3)), (0, 0), blur)
        height += tiled[HEIGHT:-HEIGHT, WIDTH:-WIDTH] / tiled.std()
    ground = np.clip((60, 100, 50) + height[..., None] * (6, 9, 5), 0, 255).astype(np.uint8)
    for x, y in rng.integers(8, (WIDTH - 8, HEIGHT - 8), (30, 2)).tolist():
        cv2.rectangle(ground, (x, y), (x + 5, y + 4), (120, 120, 125), -1)
    return ground
