"""Distances along a motion, measured only where they can matter."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from cnp_planner.sim.client import pybullet
from cnp_planner.sim.simulator import Contact, Simulator
from cnp_planner.sim.solids import BASE
from cnp_planner.world.checks import MAX_LENGTH

TOLERANCE = 1e-4  # Metres, of pybullet's distances.
FIRST_REACH = 0.01
STRETCH = 0.1  # The most that the arm moves in the rows that share one search for nearby obstacles.

Probe = tuple[int, int, int]
"""A piece of the arm, and the body and the link of what it could touch."""


class Gauge:
    """An arm at each row of `q`, among obstacles that stay put. Pairs that the scene allows are never measured."""

    def __init__(self, simulator: Simulator, q: np.ndarray, fingers: Sequence[float]) -> None:
        self.simulator = simulator
        self.q = q
        self._fingers = fingers
        self._bodies = list(chain(*simulator.obstacles))
        self._boxes = np.reshape([simulator.client.getAABB(body) for body in self._bodies], (-1, 2, 3))
        self._allowed = {frozenset(pair) for pair in simulator.scene.allowed}

    def place(self, row: int) -> None:
        self.simulator.place(self.q[row], self._fingers)

    def nearby(self, reach: float) -> list[Probe]:
        """All that can now be within `reach`, by their bounding boxes."""
        client, arm, names = self.simulator.client, self.simulator.arm, self.simulator.names
        probes = [(first, arm.body, second) for first, second in arm.pairs]
        for piece in sorted(arm.pieces.keys() - arm.fixed):
            low, high = client.getAABB(arm.body, piece)
            apart = np.maximum(self._boxes[:, 0] - high, low - self._boxes[:, 1]).max(axis=1)
            probes += [(piece, self._bodies[index], BASE) for index in np.flatnonzero(apart <= reach)]
        return [probe for probe in probes if frozenset((arm.pieces[probe[0]], names[probe[1:]])) not in self._allowed]

    def measure(self, probes: Iterable[Probe], reach: float) -> dict[Probe, Contact]:
        """Those that are now within `reach`."""
        closest, arm, names = self.simulator.client.getClosestPoints, self.simulator.arm, self.simulator.names
        found = {}
        for piece, body, link in probes:
            gap = min((point[8] for point in closest(arm.body, body, reach, piece, link)), default=math.inf)
            if gap <= reach:
                found[piece, body, link] = Contact(arm.pieces[piece], names[body, link], gap)
        return found

    def lows(self, resting: Sequence[set[tuple[str, str]]]) -> Iterator[tuple[int, Contact]]:
        """Every overlap and every gap that is the least so far, with its row, but not in the rows' order.

        What is too far from the arm at the middle of some rows, for how far the arm moves in them, is left out of them.
        """
        self.place(0)
        least = self._first_gap(resting[0])
        travel = self._travel()
        cuts = [0, *(np.flatnonzero(np.diff(travel // STRETCH)) + 1).tolist(), len(travel)]
        spans: list[tuple[range, list[Probe] | None]] = [(rows, None) for rows in map(range, cuts, cuts[1:])]
        while spans:
            rows, probes = spans.pop()
            self.place(row := rows[len(rows) // 2])
            moved = max(travel[row] - travel[rows[0]], travel[rows[-1]] - travel[row])
            reach = max(least, 0.0) + moved + TOLERANCE
            found = self.measure(self.nearby(reach) if probes is None else probes, reach)
            for contact in found.values():
                if contact.gap <= max(least, 0.0) + TOLERANCE and contact[:2] not in resting[row]:
                    least = min(least, contact.gap)
                    yield row, contact
            halves = range(rows.start, row), range(row + 1, rows.stop)
            spans += [(half, [*found]) for half in halves if half and found]

    def _first_gap(self, resting: set[tuple[str, str]]) -> float:
        """Look near first, because pybullet measures every triangle in reach."""
        reach = FIRST_REACH
        while reach < 4 * MAX_LENGTH:
            found = self.measure(self.nearby(reach), reach).values()
            if gaps := [contact.gap for contact in found if contact[:2] not in resting]:
                return min(gaps)
            reach *= 2
        return reach

    def _travel(self) -> np.ndarray:
        """For each row, a bound on the length of any point's way there: from the base, or from another link."""
        client, arm = self.simulator.client, self.simulator.arm
        links = range(client.getNumJoints(arm.body))
        path = np.array([self.simulator.robot.configuration(q, self._fingers) for q in self.q])
        origins = [client.getLinkState(arm.body, link, computeForwardKinematics=True)[4] for link in links]
        levers = np.ones(len(links))
        extents = np.zeros(len(links))  # From a link's origin to all that it carries.
        for link in reversed(links):  # Children come after their parents.
            _, _, kind, *_, parent = client.getJointInfo(arm.body, link)
            if link in arm.pieces:
                extents[link] = math.hypot(*abs(np.subtract(client.getAABB(arm.body, link), origins[link])).max(axis=0))
            if kind == pybullet.JOINT_REVOLUTE:
                levers[link] = extents[link]
            elif link in arm.joints:
                extents[link] += np.ptp(path[:, arm.joints.index(link)])
            if parent != BASE:
                extents[parent] = max(extents[parent], math.dist(origins[parent], origins[link]) + extents[link])
        return np.append(0.0, (abs(np.diff(path, axis=0)) @ levers[arm.joints]).cumsum())
