"""What distances alone get wrong at a motion's ends: a held object that rests, and a start inside a closed mesh."""

from collections.abc import Sequence

import numpy as np

from cnp_planner.sim.client import pybullet
from cnp_planner.sim.simulator import Pair, Simulator
from cnp_planner.world.checks import MAX_LENGTH
from cnp_planner.world.soups import Mesh

DEEPEST_REST = 5e-4  # Metres, as in the planner.
TOLERANCE = 1e-4  # Of pybullet's distances.


def resting_pairs(simulator: Simulator, q: np.ndarray, fingers: Sequence[float]) -> list[set[Pair]]:
    """For each row of `q`, where the held object rests on an obstacle, and has without a break since either end."""
    resting: list[set[Pair]] = [set() for _ in q]
    if simulator.arm.held is None:
        return resting
    held = simulator.arm.pieces[simulator.arm.held]
    for rows in (range(len(q)), reversed(range(len(q)))):
        pairs = {(held, name) for name in simulator.scene.names}
        for row in rows:
            simulator.place(q[row], fingers)
            close = simulator.within(TOLERANCE)
            pairs &= {contact[:2] for contact in close}
            pairs -= {contact[:2] for contact in close if contact.gap < -DEEPEST_REST - TOLERANCE}
            if not pairs:
                break
            resting[row] |= pairs
    return resting


def refuse_buried(simulator: Simulator) -> None:
    """pybullet knows only a mesh's surface, so it would miss a link that is inside a solid one from the start."""
    arm, scene = simulator.arm, simulator.scene
    known = {frozenset(pair) for pair in (*scene.allowed, *(contact[:2] for contact in simulator.within(0.0)))}
    for mesh, name in zip(scene, scene.names, strict=True):
        if not isinstance(mesh, Mesh):
            continue
        corners = (mesh.vertices @ mesh.pose.rotation.T + mesh.pose.position)[mesh.faces[mesh._closed]]
        for piece, link in arm.pieces.items() if len(corners) else ():
            if piece in arm.fixed or frozenset((link, name)) in known:
                continue
            if abs(_winding(corners - _point_on(simulator, piece))) > 0.5:
                raise ValueError(f"cannot simulate this start: {link} is inside the closed mesh {name!r}")


def _point_on(simulator: Simulator, piece: int) -> np.ndarray:
    """The point of a piece that is nearest to the base frame's origin."""
    client, arm = simulator.client, simulator.arm
    probe = client.createCollisionShape(pybullet.GEOM_SPHERE, radius=TOLERANCE)
    return np.array(client.getClosestPoints(arm.body, -1, MAX_LENGTH, piece, collisionShapeB=probe)[0][5])


def _winding(corners: np.ndarray) -> float:
    """How many times triangles (n, 3, 3) enclose the origin, from the solid angle of each."""
    unit = corners / np.linalg.norm(corners, axis=2, keepdims=True)
    cosines = (unit * np.roll(unit, 1, axis=1)).sum(axis=(1, 2))
    return float(np.arctan2(np.linalg.det(unit), 1 + cosines).sum() / (2 * np.pi))
