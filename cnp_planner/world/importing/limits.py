"""The arm's limits: the user's, or else the URDF's, or else a cautious guess."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cnp_planner.world.checks import refusal
from cnp_planner.world.description import Limits
from cnp_planner.world.importing.options import by_joint
from cnp_planner.world.importing.tree import Joint, Tree

VELOCITY, ACCELERATION = (1.0, 0.25), (3.0, 1.0)  # For a joint that turns, and for one that slides.
RISE = 0.05  # seconds in which full acceleration is reached
HOLDING_SHARE = 0.9  # Of the effort, leaving some to move with.


def arm_limits(tree: Tree, arm: list[Joint], gravity: np.ndarray, options: Mapping[str, Any]) -> Limits:
    """`gravity` has the effort that holds each joint still, in a row for each of many configurations."""
    names, slides = [joint.name for joint in arm], np.array([joint.kind == "prismatic" for joint in arm], int)

    def limit(key: str, stated: Any, guess: np.ndarray) -> np.ndarray:
        values = np.array(stated, float)
        for name, value in _given(options, key, names).items():
            values[names.index(name)] = value
        if guessed := [name for name, value in zip(names, values, strict=True) if np.isnan(value)]:
            tree.assumed[key] = guessed
        return np.where(np.isnan(values), guess, values)

    efforts = np.array([joint.effort for joint in arm])
    _check_strength(names, efforts, gravity, options)
    velocity = limit("velocity", [joint.velocity for joint in arm], np.take(VELOCITY, slides))
    acceleration = limit("acceleration", [joint.acceleration for joint in arm], np.take(ACCELERATION, slides))
    jerk = limit("jerk", [joint.jerk for joint in arm], acceleration / RISE)
    effort = limit("effort", efforts, np.full(len(arm), np.inf))
    for joint, speed, torque in zip(arm, velocity.tolist(), effort.tolist(), strict=True):
        joint.velocity, joint.effort = speed, torque
    lower, upper = np.array([[joint.lower, joint.upper] for joint in arm]).T
    return Limits(lower, upper, velocity, acceleration, jerk, effort)


def torque_rates(arm: list[Joint], options: Mapping[str, Any]) -> np.ndarray:
    """Infinite where none is given."""
    given = _given(options, "torque_rate", [joint.name for joint in arm])
    return np.array([given.get(joint.name, np.inf) for joint in arm])


def _given(options: Mapping[str, Any], key: str, names: list[str]) -> dict[str, float]:
    given = by_joint(options, key, names)
    may_be_infinite = key in ("effort", "torque_rate")
    for name, value in given.items():
        if value <= 0 or (value == np.inf and not may_be_infinite):
            raise refusal(f"{key} of {name!r}", value, "positive" if may_be_infinite else "positive and finite")
    return given


def _check_strength(names: list[str], efforts: np.ndarray, gravity: np.ndarray, options: Mapping[str, Any]) -> None:
    """Refuse the URDF's efforts where they cannot hold the arm in most poses: they or the masses are wrong."""
    given = by_joint(options, "effort", names)
    weak = [
        f"{name!r} has {effort:g} and needs {usual:.3g}"
        for name, effort, usual in zip(names, efforts, np.median(gravity, axis=0), strict=True)
        if usual > HOLDING_SHARE * effort and name not in given
    ]
    if weak:
        fault = f"the URDF's effort cannot hold the arm up in most poses: {'; '.join(weak)}"
        raise ValueError(f"{fault}. Correct the masses, or give the true limits as effort=, with inf for none")


def note_massless(tree: Tree, arm: list[Joint]) -> None:
    massless = []
    for joint in arm:
        links = tree.below(joint.child, rigid=True)
        mass = sum(link.inertia.mass for link in links if link.inertia is not None)
        if any(link.pieces for link in links) and not mass:
            massless.append(joint.child)
    tree.note(massless, "These links have no mass, so the check of effort leaves them out")
