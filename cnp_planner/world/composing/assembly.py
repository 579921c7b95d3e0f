"""The data of a robot, and how its pinocchio model follows from the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio as pin

from cnp_planner.formats.robot_folder import build_model, tool_joints
from cnp_planner.formats.xml_file import child, word
from cnp_planner.world.description import Description
from cnp_planner.world.importing import budget
from cnp_planner.world.placing import shifted_model, shifted_scene
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.shapes import ORIGIN


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Assembly(Description):
    """A description with all else that goes into a robot folder. `fixtures` are in the frame that poses are in."""

    tree: Element  # the URDF's <robot>, which is shared and so never edited
    meshes: Mapping[str, Path | np.ndarray]  # by the tree's name for it, a mesh's file or the vertices of a convex hull
    licences: tuple[Path, ...]  # the files that must go with the meshes
    model_place: Path | None  # where a proposal model that applies to it would be
    model: pin.Model  # its joints are `movable_names`
    root: Pose = ORIGIN  # the URDF's root link, in the frame that poses and `model` are in


A = TypeVar("A", bound=Assembly)


def rebuilt(robot: A, **changes: Any) -> A:
    """With these changes to its tree, joints, mount or base, and the model that goes with them."""
    changed = replace(robot, **changes)
    return placed(changed, build_model(changed.tree, changed.movable_names))


def placed(robot: A, model: pin.Model) -> A:
    """With a new model of its tree, moved to where its `mount` and `base` say. The fixtures follow the root link."""
    root = ORIGIN
    if robot.mount:
        root = robot.mount.pose @ _placement(model, robot.mount.link).inverse()
        model.gravity = pin.SE3(root.matrix).actInv(model.gravity)
    if robot.base is not None:
        root = _placement(model, robot.base).inverse()
    if root != ORIGIN:
        model = shifted_model(model, root)
    fixtures = robot.fixtures if root == robot.root else shifted_scene(robot.fixtures, root @ robot.root.inverse())
    return replace(robot, model=model, root=root, fixtures=fixtures)


def _placement(model: pin.Model, link: str) -> Pose:
    return as_pose(model.frames[model.getBodyId(link)].placement, link)


def joints_by_child(tree: Element) -> dict[str, Element]:
    return {word(child(joint, "child"), "link"): joint for joint in tree.findall("joint")}


def root_link(robot: Assembly) -> str:
    return next(frame.name for frame in robot.model.frames if frame.type == pin.BODY)


def link_at(robot: Assembly, frame: str) -> str:
    """The link whose frame this is. A joint has the frame of its child."""
    if robot.model.existBodyName(frame):
        return frame
    return next(link for link, joint in joints_by_child(robot.tree).items() if joint.get("name") == frame)


def carrier(robot: Assembly, joint: int) -> int:
    """The nearest joint at or above this one that moves during a plan, or 0 for the base."""
    planned = len(robot.joint_names)
    while planned < joint <= planned + len(robot.finger_names):
        joint = robot.model.parents[joint]
    return joint


def link_carriers(robot: Assembly, links: Sequence[str]) -> list[int]:
    """Two links move against each other just if these differ."""
    return [carrier(robot, robot.model.frames[robot.model.getBodyId(link)].parentJoint) for link in links]


def hands(robot: Assembly) -> list[list[str]]:
    """For each joint that carries a tool, the fingers beyond it."""
    carriers = {name: carrier(robot, robot.model.getJointId(name)) for name in robot.finger_names}
    wrists = dict.fromkeys(tool_joints(robot, robot.model))
    return [[name for name, joint in carriers.items() if joint == wrist] for wrist in wrists]


def with_hands_first(robot: A) -> A:
    """With `finger_names` in their proper order, which a change of joints or tools can upset."""
    in_hands = {name for hand in hands(robot) for name in hand}
    names = tuple(sorted(robot.finger_names, key=lambda name: name not in in_hands))
    if names == robot.finger_names:
        return robot
    defaults = dict(zip(robot.finger_names, robot.fingers, strict=True))
    return rebuilt(robot, finger_names=names, fingers=tuple(defaults[name] for name in names))


def check_size(robot: Description) -> None:
    for what, count, most in (
        ("joints that move in a plan", len(robot.joint_names) + len(robot.linkage_names), budget.MOVING_JOINTS),
        ("tools", len(robot.tools), budget.TOOLS),
        ("links with geometry, counting one for what each tool holds", len(robot.bodies + robot.tools), budget.BODIES),
        ("controller capsules", len(robot.shells), budget.CONTROLLER_CAPSULES),
        ("spheres", sum(len(body.spheres) for body in robot.bodies), budget.SPHERES),
        ("hulls", sum(len(body.hulls) for body in robot.bodies), budget.HULLS),
    ):
        if count > most:
            raise ValueError(f"the robot would have {count:,} {what}, and the planner takes at most {most:,}")


def read_only(values: Any) -> np.ndarray:
    array = np.array(values, float)
    array.flags.writeable = False
    return array
