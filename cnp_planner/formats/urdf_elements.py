"""Writing the elements of a URDF."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pinocchio as pin


def add_numbers(parent: Element, tag: str, **values: Any) -> Element:
    """An element whose attributes are numbers or lists of them, written exactly."""
    texts = {key: " ".join(map(repr, (np.ravel(value) + 0.0).tolist())) for key, value in values.items()}
    return SubElement(parent, tag, texts)


def add_origin(parent: Element, pose: pin.SE3) -> None:
    """Roll and pitch are found after the yaw is undone, which keeps them exact where the pitch is a right angle."""
    yaw = np.arctan2(pose.rotation[1, 0], pose.rotation[0, 0])
    rest = pin.rpy.rpyToMatrix(0.0, 0.0, -yaw) @ pose.rotation
    rpy = np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0]), yaw
    add_numbers(parent, "origin", xyz=pose.translation, rpy=np.round(rpy, 15))


def add_inertial(link: Element, inertia: pin.Inertia) -> None:
    inertial = SubElement(link, "inertial")
    add_numbers(inertial, "origin", xyz=inertia.lever)
    add_numbers(inertial, "mass", value=inertia.mass)
    entries = {f"i{'xyz'[a]}{'xyz'[b]}": inertia.inertia[a, b] for a in range(3) for b in range(a, 3)}
    add_numbers(inertial, "inertia", **entries)


def add_fixed_joint(urdf: Element, name: str, parent: str, child: str, pose: pin.SE3) -> None:
    joint = SubElement(urdf, "joint", name=name, type="fixed")
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    add_origin(joint, pose)
