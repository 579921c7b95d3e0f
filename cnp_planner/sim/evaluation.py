"""Judging a trajectory: by replaying it exactly, and by having motors follow it."""

import math
from dataclasses import dataclass, field

import numpy as np
import pinocchio as pin

from cnp_planner.planning.trajectory import Trajectory
from cnp_planner.sim.ends import refuse_buried, resting_pairs
from cnp_planner.sim.gauge import Gauge
from cnp_planner.sim.simulator import STEP, Simulator
from cnp_planner.world.checks import refusal
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.scene import Scene

Touches = dict[tuple[str, str], float]
"""For each link and the obstacle or link that it touches, the time in seconds at which it first does."""


@dataclass(frozen=True)
class Check:
    """What an exact replay found."""

    gap: float  # The least distance in metres, negative for an overlap; infinite if nothing can collide.
    nearest: tuple[str, str] | None  # The pair with that gap.
    contacts: Touches

    @property
    def free(self) -> bool:
        return not self.contacts


@dataclass(frozen=True, eq=False)
class Rollout:
    """What happened under motor control."""

    t: np.ndarray = field(repr=False)  # (n,), in equal steps from 0 until the trajectory has ended.
    q: np.ndarray = field(repr=False)  # (n, joints): where the arm was at those times.
    torque: np.ndarray = field(repr=False)  # (n - 1, joints): what the motors applied between them.
    contacts: Touches
    tracking_error: float  # The farthest that any joint was from the trajectory, in radians.
    position_error: float  # How far any tool ended from where the trajectory ends, in metres,
    rotation_error: float  # and in radians.


def check(trajectory: Trajectory, scene: Scene | None = None, *, dt: float = STEP) -> Check:
    """Put the arm on the trajectory every `dt` seconds, and measure its distance to the scene and to itself."""
    with _at_start(trajectory, scene) as simulator:
        t, q, _, _ = trajectory.sample(dt)
        gauge = Gauge(simulator, q, trajectory.fingers)
        lows = sorted(gauge.lows(resting_pairs(gauge)))
    contacts: Touches = {}
    for row, contact in lows:
        if contact.gap <= 0:
            contacts.setdefault(contact[:2], float(t[row]))
    least = min((contact for _, contact in lows), key=lambda contact: contact.gap, default=None)
    return Check(least.gap, least[:2], contacts) if least else Check(math.inf, None, contacts)


def rollout(trajectory: Trajectory, scene: Scene | None = None) -> Rollout:
    """Have the motors follow the trajectory at 1 kHz, under gravity and within the robot's effort limits."""
    contacts: Touches = {}
    with _at_start(trajectory, scene) as simulator:
        _, planned, rates, _ = trajectory.sample(STEP)
        resting = resting_pairs(Gauge(simulator, planned, trajectory.fingers))
        t = STEP * np.arange(len(planned))
        velocity = np.diff(planned, axis=0) / STEP
        q = planned.copy()
        torque = np.empty_like(velocity)
        simulator.place(planned[0], trajectory.fingers, rates[0])
        for k in range(len(velocity)):
            simulator.allow(resting[k] | resting[k + 1])
            simulator.step(planned[k], velocity[k])
            q[k + 1], _, torque[k] = simulator.state()
            for contact in simulator.touching():
                contacts.setdefault(contact[:2], float(t[k]))
        misses = [_end_pose(trajectory, tool).inverse() @ simulator.tool_pose(tool) for tool in trajectory.robot.tools]
    metres = max(math.hypot(*miss.position) for miss in misses)
    radians = max(math.hypot(*pin.log3(miss.rotation)) for miss in misses)
    return Rollout(t, q, torque, contacts, float(abs(q - planned).max()), metres, radians)


def _end_pose(trajectory: Trajectory, tool: str) -> Pose:
    end = trajectory.robot.tool_pose(trajectory.at(trajectory.duration).q, tool)
    return as_pose(end, "the end") @ (trajectory.tool_offset or Pose())


def _at_start(trajectory: Trajectory, scene: Scene | None) -> Simulator:
    if not isinstance(trajectory, Trajectory):
        raise refusal("trajectory", trajectory, "a Trajectory, from plan")
    simulator = Simulator(
        trajectory.robot,
        scene,
        tool=trajectory.tool_offset,
        holding=trajectory.holding,
        payload=trajectory.payload,
        drawn=False,
    )
    simulator.place(trajectory.at(0.0).q, trajectory.fingers)
    refuse_buried(simulator)
    return simulator
