"""Read a robot folder, and check its files against each other."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from cnp_planner.formats.documents import within
from cnp_planner.formats.reading import reading
from cnp_planner.formats.robot_file import parse_description
from cnp_planner.formats.xml_file import child, floats, reading_robot
from cnp_planner.world.checks import refusal
from cnp_planner.world.description import Description

DESCRIPTION_FILE = "robot.json"
URDF_FILE = "robot.urdf"
UNFINISHED_FILE = "UNFINISHED"  # Is there while an import replaces the other files, one by one.

_MOMENTS = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")


def read_folder(folder: Path) -> tuple[Description, ElementTree.Element, pin.Model]:
    """The description, the URDF and its model, all in the frame of the root link."""
    if (folder / UNFINISHED_FILE).exists():
        raise ValueError(f"an import into {folder} has not finished, so its files may not agree; import it again")
    with reading(folder / DESCRIPTION_FILE) as text:
        description = parse_description(text, folder)
    with reading_robot(folder / URDF_FILE) as root:
        for mesh in root.iter("mesh"):
            if not (path := folder / mesh.get("filename", "")).is_file():
                raise ValueError(f"its mesh {path} is missing")
        _check_numbers(root)
        model = build_model(root, description.movable_names)
        _check_agreement(description, model)
    return description, root, model


def build_model(root: ElementTree.Element, order: Sequence[str] | None = None) -> pin.Model:
    """A model with one coordinate a joint, in this order. pinocchio would give a continuous joint two."""
    root = deepcopy(root)
    continuous = root.findall("joint[@type='continuous']")
    for joint in continuous:
        joint.set("type", "revolute")
        if (limit := joint.find("limit")) is None:
            limit = ElementTree.SubElement(joint, "limit", effort="0", velocity="0")
        limit.attrib.update(lower="0", upper="0")
    model = pin.buildModelFromXML(ElementTree.tostring(root, encoding="unicode"))
    for joint in continuous:
        index = model.idx_qs[model.getJointId(joint.get("name"))]
        model.lowerPositionLimit[index] = -np.inf
        model.upperPositionLimit[index] = np.inf
    if model.nq != model.njoints - 1:
        raise ValueError("only revolute, continuous and prismatic joints are supported")
    return model if order is None or list(model.names)[1:] == list(order) else _reordered(model, order)


def _reordered(model: pin.Model, order: Sequence[str]) -> pin.Model:
    """pinocchio lists a tree's joints depth first, which would put one arm's fingers before the other arm."""
    if sorted(order) != sorted(joints := list(model.names)[1:]):
        raise ValueError(f"its movable joints are {joints}, but {DESCRIPTION_FILE} lists {list(order)}")
    result = pin.Model()
    result.name = model.name
    ids = {0: 0}  # The new index of each joint, by the old.
    for name in order:
        old = model.getJointId(name)
        if model.parents[old] not in ids:
            raise ValueError(f"{DESCRIPTION_FILE} lists the joint {name!r} before the one that carries it")
        bounds = model.effortLimit, model.velocityLimit, model.lowerPositionLimit, model.upperPositionLimit
        limits = (values[old - 1 : old].copy() for values in bounds)
        ids[old] = result.addJoint(
            ids[model.parents[old]], model.joints[old], model.jointPlacements[old], name, *limits
        )
    for old, new in ids.items():
        result.inertias[new] = model.inertias[old]
    for frame in list(model.frames)[1:]:
        result.addFrame(pin.Frame(frame.name, ids[frame.parentJoint], frame.parentFrame, frame.placement, frame.type))
    return result


def check_tool(model: pin.Model, last_joint: int, tool: str, role: str) -> None:
    valid = dict.fromkeys(frame.name for frame in model.frames if frame.parentJoint == last_joint)
    if tool not in valid:
        raise ValueError(f"{role} {tool!r} is not a frame fixed to the last arm joint; valid tools: {', '.join(valid)}")


def check_base(model: pin.Model, link: str, role: str) -> None:
    valid = [frame.name for frame in model.frames if frame.parentJoint == 0 and frame.type == pin.BODY]
    if link not in valid:
        raise refusal(role, link, f"a link that no joint moves: {', '.join(valid)}")


def _check_numbers(root: ElementTree.Element) -> None:
    """Where urdfdom cannot read an <inertial>, it only prints so, and leaves the link with a part of it."""
    for part in [*root.findall("link"), *root.findall("joint")]:
        with within(f"{part.tag} {part.get('name')!r}"):
            for origin in part.iter("origin"):
                floats(origin, "xyz", 3, "0 0 0")
                floats(origin, "rpy", 3, "0 0 0")
            for inertial in part.findall("inertial"):
                floats(child(inertial, "mass"), "value", 1)
                for key in _MOMENTS:
                    floats(child(inertial, "inertia"), key, 1)


def _check_agreement(description: Description, model: pin.Model) -> None:
    for link in [body.name for body in description.bodies] + [shell.link for shell in description.shells]:
        if not model.existBodyName(link):
            raise ValueError(f"it has no link {link!r}, which {DESCRIPTION_FILE} lists among its bodies or shells")
    own_tools = description.own_tools or description.tools
    if len(own_tools) != len(description.tools):
        raise ValueError(f"{DESCRIPTION_FILE}'s own_tools must name one frame for each of its tools")
    for tool, own_tool, joint in zip(description.tools, own_tools, tool_joints(description, model), strict=True):
        check_tool(model, joint, tool, f"{DESCRIPTION_FILE}'s tool")
        check_tool(model, joint, own_tool, f"{DESCRIPTION_FILE}'s own tool")
    if description.base is not None:
        check_base(model, description.base, f"{DESCRIPTION_FILE}'s base")
    if description.mount:
        check_base(model, description.mount.link, f"the link of {DESCRIPTION_FILE}'s mount")


def tool_joints(description: Description, model: pin.Model) -> list[int]:
    """The joint that carries each tool. For one that no planned joint carries, it is the last of those."""
    planned = len(description.joint_names)
    joints = {frame.name: frame.parentJoint for frame in model.frames if 0 < frame.parentJoint <= planned}
    return [joints.get(tool, planned) if description.other_tools else planned for tool in description.tools]
