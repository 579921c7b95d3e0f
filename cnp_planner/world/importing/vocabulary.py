"""The names that a URDF is made of. ROS passes over any other; here that is refused if it could change a plan."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from xml.etree.ElementTree import Element

from cnp_planner.formats.documents import within
from cnp_planner.formats.xml_file import floats
from cnp_planner.world.checks import refusal

VERSIONS = ("1.0", "1.1", "1.2")
MOST_LISTED = 20

# Elements that hold others: the children and attributes that are read, and those that cannot change a plan.
_CONTAINERS = {
    "robot": ("link joint version", "name material transmission gazebo ros2_control sensor mujoco"),
    "link": (
        "inertial visual collision",
        "name type origin contact material gravity kinematic self_collision_checking",
    ),
    "collision": ("origin geometry", "name group mask concave material surface contact_coefficients verbose"),
    "visual": ("origin geometry", "name group material"),
    "inertial": ("origin mass inertia", ""),
    "joint": (
        "origin parent child axis limit mimic safety_controller",
        "name type dont_collapse dynamics calibration joint_properties",
    ),
    "geometry": ("box sphere cylinder capsule mesh", "name"),
}
# Elements that are all geometry, mass or limits, so that nothing unknown in them is harmless.
_QUANTITIES = {
    "origin": "xyz rpy quat_xyzw",
    "axis": "xyz rpy",
    "limit": "lower upper velocity effort acceleration deceleration jerk drake:acceleration",
    "safety_controller": "soft_lower_limit soft_upper_limit k_position k_velocity",
    "mimic": "joint multiplier offset",
    "mesh": "filename scale name drake:declare_convex",
    "box": "size name",
    "sphere": "radius name",
    "cylinder": "radius length name",
    "capsule": "radius length name",
    "mass": "value",
    "inertia": "ixx ixy ixz iyy iyz izz iyx izx izy",
}
_MOTION = ("axis", "limit", "mimic", "safety_controller")
_REPEATABLE = ("link", "joint", "collision", "visual")
_STRUCTURE = {"link", "joint", "collision", "geometry", "mesh", "parent", "child", "origin", "include", *_MOTION}
_NUMBER = re.compile(r"(?<![\w.])\.?\d")


def check_vocabulary(root: Element) -> list[str]:
    """Refuse what is not understood and could change geometry or limits. Gives the other unknown names."""
    if (version := root.get("version", VERSIONS[0]).strip()) not in VERSIONS:
        raise refusal("<robot>'s version", version, f"one of the URDF versions {', '.join(VERSIONS)}")
    passed: dict[str, str] = {}
    elements = [(root, "the robot")]
    for element, owner in elements:
        if element.tag in ("link", "joint"):
            owner = f"{element.tag} {element.get('name')!r}"
        parts = _read_children(element)
        with within(owner):
            for label in _unknown_names(element):
                passed.setdefault(label, owner)
            _check_repeats(parts)
            _check_poses(element)
        elements += [(part, owner) for part in parts if part.tag in _CONTAINERS or part.tag in _QUANTITIES]
    return [f"{label} in {owner}" for label, owner in islice(passed.items(), MOST_LISTED)]


def _read_children(element: Element) -> list[Element]:
    tags = set(_CONTAINERS.get(element.tag, ("", ""))[0].split())
    if element.find("collision") is not None:
        tags.discard("visual")
    if element.get("type") == "fixed":  # Exporters leave junk in fixed joints.
        tags.difference_update(_MOTION)
    return [part for part in element if part.tag in tags]


def _unknown_names(element: Element) -> Iterator[str]:
    """The labels of those that are harmless. A name with a prefix is another program's, and is not listed."""
    tag = element.tag
    read, harmless = (names.split() for names in _CONTAINERS.get(tag) or (_QUANTITIES[tag], ""))
    if tag in _QUANTITIES and _NUMBER.search(element.text or ""):
        raise ValueError(f"<{tag}> has numbers as its text; give them as its attributes, such as {read[0]}")
    # An attribute is judged as an element with its value for text. Either may stand where the other belongs.
    entries = [(f"<{tag}>'s {key:.80}", _as_element(key, value), True) for key, value in element.attrib.items()]
    entries += [(f"<{part.tag:.80}>", part, False) for part in element]
    for label, entry, is_attribute in entries:
        misplaced = is_attribute == (tag in _CONTAINERS) and entry.tag not in ("version", "drake:declare_convex")
        if entry.tag in harmless or entry.tag.startswith("xmlns") or (entry.tag in read and not misplaced):
            continue
        if tag in _QUANTITIES or _could_matter(entry, tag, read):
            valid = ", ".join(name for name in read if ":" not in name)
            fault = f"{label} is not understood, and could change geometry or limits"
            raise ValueError(f"{fault}; correct or remove it. In <{tag}>, these are read: {valid}")
        if ":" not in entry.tag:
            yield label


def _as_element(key: str, value: str) -> Element:
    element = Element(key)
    element.text = value
    return element


def _could_matter(entry: Element, parent: str, read: list[str]) -> bool:
    """Whether it looks like a name that is read, holds a part of a robot, or gives a number to a link or a joint."""
    prefix, _, name = entry.tag.lower().rpartition(":")
    if prefix:
        return name in read
    if parent == "geometry" or get_close_matches(name, read, cutoff=0.75):
        return True
    if any(part.tag in _STRUCTURE for part in entry.iter()):
        return True
    values = [text for part in entry.iter() for text in (part.text or "", *part.attrib.values())]
    return parent != "robot" and any(map(_NUMBER.search, values))


def _check_repeats(parts: list[Element]) -> None:
    """urdfdom reads the first, and other programs the last."""
    seen: dict[str, list[dict[str, str]]] = {}
    for part in parts:
        if part.tag not in _REPEATABLE:
            content = [inner.attrib for inner in part.iter()]
            if seen.setdefault(part.tag, content) != content:
                raise ValueError(f"it has two <{part.tag}> that differ; remove one")


def _check_poses(element: Element) -> None:
    if element.tag == "origin" and "rpy" in element.attrib and "quat_xyzw" in element.attrib:
        raise ValueError("<origin> has both rpy and quat_xyzw; remove one")
    if element.tag == "axis" and any(floats(element, "rpy", 3, "0 0 0")):
        raise ValueError("<axis> has an rpy, which no program reads; turn its xyz or the joint's <origin> instead")
    if element.tag == "link" and (origin := element.find("origin")) is not None:
        shift = floats(origin, "xyz", 3, "0 0 0")
        turn = floats(origin, "rpy", 3, "0 0 0") + floats(origin, "quat_xyzw", 4, "0 0 0 1")[:3]
        if any(shift + turn):
            raise ValueError("it has an <origin> of its own; move that into its <collision> or its joint")
