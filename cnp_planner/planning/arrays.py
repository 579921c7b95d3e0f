"""A robot in a scene, as the leading arguments of every kernel."""

from functools import lru_cache

import numpy as np

from cnp_planner.planning.packing import EMPTY_HANDED, Load, body_names, copy_of, packed
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene

World = tuple[np.ndarray, ...]


def world_of(robot: Robot, fingers: tuple[float, ...], scene: Scene, load: Load = EMPTY_HANDED) -> World:
    return _allowing(robot, fingers, scene, load) if scene.allowed else (packed(robot, fingers, load), *scene._layout)


@lru_cache(maxsize=2)
def _allowing(robot: Robot, fingers: tuple[float, ...], scene: Scene, load: Load) -> World:
    """Leave out the pairs that the scene allows to touch. The controller's shapes are never left out."""
    records, ignored, obstacles = packed(robot, fingers, load), scene._layout.ignored.copy(), np.array(scene.names)
    bodies = body_names(robot, load.holding)[: records["first_shell"].item()]
    for pair in scene.allowed:
        for body, other in (pair, pair[::-1]):
            ignored[obstacles == other] |= sum(1 << index for index, name in enumerate(bodies) if name == body)
    allowed = set(map(frozenset, scene.allowed))
    pairs = records["pair"][0, : records["pairs"].item()].tolist()
    kept = [(a, b) for a, b in pairs if a >= len(bodies) or frozenset((bodies[a], bodies[b])) not in allowed]
    if len(kept) < len(pairs):
        records = copy_of(records)
        records["pairs"], records["pair"][0, : len(kept)] = len(kept), np.reshape(kept, (-1, 2))
    return records, *scene._layout._replace(ignored=ignored)
