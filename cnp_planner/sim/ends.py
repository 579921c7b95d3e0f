"""What distances alone get wrong at a motion's ends: a held object that rests, and a start inside a closed mesh."""

import numpy as np

from cnp_planner.planning.request import RESTING
from cnp_planner.sim.client import pybullet
from cnp_planner.sim.gauge import TOLERANCE, Gauge
from cnp_planner.sim.simulator import Pair, Simulator
from cnp_planner.world.checks import MAX_LENGTH
from cnp_planner.world.mesh import Mesh


def resting_pairs(gauge: Gauge) -> list[set[Pair]]:
    """For each row, where a load rests on an obstacle, and has without a break since either end."""
    arm = gauge.simulator.arm
    rows = range(len(gauge.q))
    resting: list[set[Pair]] = [set() for _ in rows]
    if not arm.held:
        return resting
    for inwards in (rows, reversed(rows)):
        pairs = {(arm.pieces[piece], name) for piece in arm.held for name in gauge.simulator.scene.names}
        for row in inwards:
            gauge.place(row)
            close = gauge.measure([probe for probe in gauge.nearby(TOLERANCE) if probe[0] in arm.held], TOLERANCE)
            pairs &= {contact[:2] for contact in close.values()}
            pairs -= {contact[:2] for contact in close.values() if contact.gap < RESTING - TOLERANCE}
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
