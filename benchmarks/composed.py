"""Mounted, tooled and combined arms for the checker, made from their makers' URDFs without the planner's code."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import pinocchio as pin
from gaps import Pairs, parsed, transform
from problem_file import Obstacle
from specs import Spec

TOOL = "added tool"
_LIMITS = ("lower", "upper", "velocity", "acceleration", "jerk", "torque")
_ATTRIBUTES = {"height": "length"}  # Where a URDF has another word.


def mounted(spec: Spec, pose: pin.SE3) -> Spec:
    """With its root link at a pose in the world."""
    urdf = parsed(spec.urdf)
    root = _root_link(urdf)
    world = f"world of {root}"
    SubElement(urdf, "link", name=world)
    _fix(urdf, world, root, pose)
    return replace(spec, urdf=tostring(urdf, encoding="unicode"))


def with_tool(spec: Spec, tcp: pin.SE3, shapes: Sequence[Obstacle], mass: float, com: np.ndarray) -> Spec:
    """With primitives, a point mass and a new tool frame, which are all placed in the present one."""
    urdf = parsed(spec.urdf)
    link = SubElement(urdf, "link", name=TOOL)
    inertial = SubElement(link, "inertial")
    _place(inertial, tcp.actInv(pin.SE3(np.eye(3), com)))
    SubElement(inertial, "mass", value=str(mass))
    SubElement(inertial, "inertia", dict.fromkeys(("ixx", "iyy", "izz", "ixy", "ixz", "iyz"), "0"))
    for shape in shapes:
        collision = SubElement(link, "collision")
        _place(collision, tcp.actInv(transform(shape.placement)))
        sizes = {_ATTRIBUTES.get(key, key): _text(value) for key, value in shape.dimensions.items()}
        SubElement(SubElement(collision, "geometry"), shape.kind, sizes)
    _fix(urdf, spec.tool, TOOL, tcp)
    speeds = spec.tool_speeds | {TOOL: spec.tool_speeds.get(spec.tool, np.inf)}
    return replace(spec, urdf=tostring(urdf, encoding="unicode"), tool=TOOL, tool_speeds=speeds)


def combined(parts: Mapping[str, Spec]) -> Spec:
    """Arms without mimics or fixtures as one, with names such as "left/elbow". The arms all meet each other."""
    specs = [_prefixed(spec, f"{name}/") for name, spec in parts.items()]
    if any(spec.mimics or spec.linkages or spec.fixtures or not spec.hulls for spec in specs):
        raise ValueError("the checker combines only arms of convex links, with no mimics or fixtures")
    urdf = Element("robot", name="cell")
    SubElement(urdf, "link", name="world")
    for spec in specs:
        own = parsed(spec.urdf)
        urdf.extend([*own.findall("link"), *own.findall("joint")])
        _fix(urdf, "world", _root_link(own), pin.SE3.Identity())
    tools = [tool for spec in specs for tool in spec.tools]
    return Spec(
        name=" and ".join(parts),
        urdf=tostring(urdf, encoding="unicode"),
        tool=tools[0],
        other_tools=tuple(tools[1:]),
        joints=tuple(joint for spec in specs for joint in spec.joints),
        fingers={joint: q for spec in specs for joint, q in spec.fingers.items()},
        locked={joint: q for spec in specs for joint, q in spec.locked.items()},
        ignored=frozenset(pair for spec in specs for pair in spec.ignored),
        nested=frozenset(pair for spec in specs for pair in spec.nested),
        packages=tuple(folder for spec in specs for folder in spec.packages),
        frankas=tuple(prefix for spec in specs for prefix in spec.frankas),
        ramps=_joined_ramps(specs),
        tool_speeds={frame: speed for spec in specs for frame, speed in spec.tool_speeds.items()},
        torque_rate=np.concatenate([np.broadcast_to(spec.torque_rate, len(spec.joints)) for spec in specs]),
        **_joined_limits(specs),
    )


def _joined_limits(specs: list[Spec]) -> dict[str, Any]:
    return {limit: np.concatenate([getattr(spec, limit) for spec in specs]) for limit in _LIMITS}


def _joined_ramps(specs: list[Spec]) -> np.ndarray:
    """An arm that has none gets ramps that end infinitely far away."""
    firmwares = max((len(spec.ramps) for spec in specs if spec.ramps is not None), default=1)
    endless = np.array([[-np.inf], [np.inf], [1.0], [0.0]])
    ramps = [
        np.broadcast_to(endless if spec.ramps is None else spec.ramps, (firmwares, 4, len(spec.joints)))
        for spec in specs
    ]
    return np.concatenate(ramps, axis=2)


def _prefixed(spec: Spec, prefix: str) -> Spec:
    urdf = parsed(spec.urdf)
    mentions = {"link": "name", "joint": "name", "joint/parent": "link", "joint/child": "link", "joint/mimic": "joint"}
    for path, attribute in mentions.items():
        for element in urdf.findall(path):
            element.set(attribute, prefix + element.attrib[attribute])

    def names(own: Sequence[str]) -> tuple[str, ...]:
        return tuple(prefix + name for name in own)

    def keys(own: dict[str, float]) -> dict[str, float]:
        return {prefix + name: value for name, value in own.items()}

    def pairs(own: Pairs) -> Pairs:
        return frozenset(frozenset(names(list(pair))) for pair in own)

    return replace(
        spec,
        urdf=tostring(urdf, encoding="unicode"),
        tool=prefix + spec.tool,
        other_tools=names(spec.other_tools),
        joints=names(spec.joints),
        fingers=keys(spec.fingers),
        locked=keys(spec.locked),
        ignored=pairs(spec.ignored),
        nested=pairs(spec.nested),
        frankas=names(spec.frankas),
        tool_speeds=keys(spec.tool_speeds),
    )


def _root_link(urdf: Element) -> str:
    children = {child.attrib["link"] for child in urdf.findall("joint/child")}
    [root] = {link.attrib["name"] for link in urdf.findall("link")} - children
    return root


def _fix(urdf: Element, parent: str, child: str, pose: pin.SE3) -> None:
    joint = SubElement(urdf, "joint", name=f"mount of {child}", type="fixed")
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    _place(joint, pose)


def _place(element: Element, pose: pin.SE3) -> None:
    SubElement(element, "origin", xyz=_text(pose.translation), rpy=_text(pin.rpy.matrixToRpy(pose.rotation)))


def _text(numbers: Any) -> str:
    return " ".join(map(str, np.ravel(numbers).tolist()))
