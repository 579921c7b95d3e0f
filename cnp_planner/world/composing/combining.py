"""Several robots as one tree, whose root link is their common world."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from itertools import accumulate, chain, combinations
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pinocchio as pin

from cnp_planner.formats.urdf_elements import add_fixed_joint, add_inertial
from cnp_planner.world.composing.assembly import (
    A,
    Assembly,
    check_size,
    link_carriers,
    read_only,
    rebuilt,
    root_link,
    with_hands_first,
)
from cnp_planner.world.composing.limits import torque_rates
from cnp_planner.world.description import Limits, Ramps
from cnp_planner.world.placing import renamed
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import ORIGIN

WORLD = "world"
MOUNT = "_mount"  # After a robot's key, it names the joint that fixes the robot to the world.

_NAMES = ("own_tools", "joint_names", "finger_names", "linkage_names")
_FAR = 1000.0  # Where the ramps of a joint that has none end: so far beyond any position that they never slow it.


def combined(robots: Mapping[str, A]) -> A:
    for key, robot in robots.items():
        if not np.allclose(robot.model.gravity.linear, pin.Model.gravity981, atol=1e-3):
            fault = f"gravity is not along -z in the frame of {key!r}, which is that of its link {robot.base!r}"
            raise ValueError(f"{fault}. Say where it stands in the world, with mounted(pose)")
    parts = list(robots.values())
    name = "+".join(robot.name for robot in parts)
    tool, *other_tools = _prefixed(robots, "tools")
    rates = np.concatenate([torque_rates(robot) for robot in parts])
    result = rebuilt(
        parts[0],
        name=name,
        tree=_joined_tree(robots, name),
        meshes={path: source for robot in parts for path, source in robot.meshes.items()},
        licences=tuple(dict.fromkeys(chain.from_iterable(robot.licences for robot in parts))),
        model_place=None,
        root=ORIGIN,
        mount=None,
        base=None,
        tool=tool,
        other_tools=tuple(other_tools),
        **{attribute: _prefixed(robots, attribute) for attribute in _NAMES},
        locked={f"{key}/{joint}": q for key, robot in robots.items() for joint, q in robot.locked.items()},
        mimics=tuple(
            replace(mimic, joint=f"{key}/{mimic.joint}", driver=f"{key}/{mimic.driver}")
            for key, robot in robots.items()
            for mimic in robot.mimics
        ),
        fingers=tuple(chain.from_iterable(robot.fingers for robot in parts)),
        home=read_only(np.concatenate([robot.home for robot in parts])),
        limits=Limits(**_concatenated([robot.limits for robot in parts])),
        ramps=Ramps(**_concatenated(map(_ramps, parts))) if any(robot.ramps for robot in parts) else None,
        torque_rate=read_only(rates) if np.isfinite(rates).any() else None,
        max_tool_speed=min(robot.max_tool_speed for robot in parts),
        fixtures=_joined_fixtures(robots),
        assumed=_joined_assumptions(robots),
        notes=tuple(f"{key}: {note}" for key, robot in robots.items() for note in robot.notes),
        **_collision_model(robots),
    )
    check_size(result)
    return with_hands_first(result)


def _prefixed(robots: Mapping[str, Assembly], attribute: str) -> tuple[str, ...]:
    return tuple(f"{key}/{name}" for key, robot in robots.items() for name in getattr(robot, attribute))


def _concatenated(records: Iterable[Limits | Ramps]) -> dict[str, np.ndarray]:
    tables = [vars(record) for record in records]
    return {key: read_only(np.concatenate([table[key] for table in tables])) for key in tables[0]}


def _ramps(robot: Assembly) -> Ramps:
    """For one that has none, ramps that allow more than its velocity limit anywhere."""
    if robot.ramps:
        return robot.ramps
    far = np.full(len(robot.joint_names), _FAR)
    return Ramps(lower=-far, upper=far, deceleration=robot.limits.velocity**2 + 1, offset=np.zeros_like(far))


def _joined_tree(robots: Mapping[str, Assembly], name: str) -> Element:
    """Of each URDF, only the links, joints and materials are kept. The rest could refer to the old names."""
    tree = Element("robot", name=name)
    add_inertial(SubElement(tree, "link", name=WORLD), pin.Inertia.Zero())
    for key, robot in robots.items():
        add_fixed_joint(tree, key + MOUNT, WORLD, f"{key}/{root_link(robot)}", pin.SE3(robot.root.matrix))
        parts = [deepcopy(part) for part in robot.tree if part.tag in ("link", "joint", "material")]
        for part in parts:
            _add_prefix(part, key)
        tree.extend(parts)
    return tree


def _add_prefix(part: Element, key: str) -> None:
    for path, attribute in (
        (".", "name"),
        ("parent", "link"),
        ("child", "link"),
        ("mimic", "joint"),
        ("visual/material", "name"),
    ):
        for element in part.findall(f"{path}[@{attribute}]"):
            element.set(attribute, f"{key}/{element.get(attribute)}")


def _collision_model(robots: Mapping[str, Assembly]) -> dict[str, Any]:
    """Each controller knows only its own capsules, so those of two robots are not kept apart."""
    parts = list(robots.values())
    first_bodies = [0, *accumulate(len(robot.bodies) for robot in parts)]
    first_capsules = [0, *accumulate(len(robot.shells) for robot in parts)]

    def renumbered(attribute: str, firsts: list[int]) -> tuple[Any, ...]:
        tables = zip(firsts, (getattr(robot, attribute) for robot in parts), strict=False)
        return tuple((first + i, first + j, *rest) for first, table in tables for i, j, *rest in table)

    return {
        "bodies": tuple(replace(b, name=f"{key}/{b.name}") for key, robot in robots.items() for b in robot.bodies),
        "pairs": renumbered("pairs", first_bodies) + _pairs_across(parts),
        "snug_pairs": renumbered("snug_pairs", first_bodies),
        "shells": tuple(replace(s, link=f"{key}/{s.link}") for key, robot in robots.items() for s in robot.shells),
        "shell_pairs": renumbered("shell_pairs", first_capsules),
    }


def _pairs_across(parts: list[Assembly]) -> tuple[tuple[int, int], ...]:
    """Every two bodies of different robots, unless both stand still."""
    owners = [index for index, robot in enumerate(parts) for _ in robot.bodies]
    moves = [joint > 0 for robot in parts for joint in link_carriers(robot, [body.name for body in robot.bodies])]
    pairs = combinations(range(len(owners)), 2)
    return tuple((i, j) for i, j in pairs if owners[i] != owners[j] and (moves[i] or moves[j]))


def _joined_fixtures(robots: Mapping[str, Assembly]) -> Scene:
    """A fixture may touch what it could before, and so no link of another robot."""
    shapes = []
    allowed = []
    for key, robot in robots.items():
        names = robot.fixtures.names
        shapes += [renamed(shape, f"{key}/{name}") for name, shape in zip(names, robot.fixtures, strict=True)]
        own = {name: f"{key}/{name}" for name in (*names, *(frame.name for frame in robot.model.frames))}
        allowed += [(own.get(first, first), own.get(second, second)) for first, second in robot.fixtures.allowed]
    return Scene(shapes, allowed)


def _joined_assumptions(robots: Mapping[str, Assembly]) -> dict[str, tuple[str, ...]]:
    assumed: dict[str, tuple[str, ...]] = {}
    for key, robot in robots.items():
        for limit, joints in robot.assumed.items():
            assumed[limit] = (*assumed.get(limit, ()), *(f"{key}/{joint}" for joint in joints))
    return assumed
