"""Read and check a URDF. urdfdom would print the cause of an error and skip the element, so it sees only our copy."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio as pin

from cnp_planner.formats.documents import within
from cnp_planner.formats.xml_file import child, floats, reading_robot, word
from cnp_planner.world.checks import coordinates, length, refusal
from cnp_planner.world.description import Mimic
from cnp_planner.world.importing.mesh_paths import find_mesh
from cnp_planner.world.importing.tree import Joint, Link, Piece, Tree
from cnp_planner.world.importing.urdf_limits import read_limits
from cnp_planner.world.importing.vocabulary import check_vocabulary

MAX_LINKS, MAX_PIECES = 500, 5000
SIZES = {
    "box": {"size": 3},
    "sphere": {"radius": 1},
    "cylinder": {"radius": 1, "length": 1},
    "capsule": {"radius": 1, "length": 1},
}
JOINTS = ("fixed", "revolute", "continuous", "prismatic")
RENAMED = "Meshes were taken from a folder of another name for the packages"


def read_urdf(path: Path, package_dirs: Sequence[Path] = (), unchecked_links: Sequence[str] = ()) -> Tree:
    """The robot, with its mesh files found but not yet read. The `unchecked_links` get no geometry."""
    with reading_robot(path) as root:
        return parse_urdf(root, path, package_dirs, unchecked_links)


def parse_urdf(
    root: Element, path: Path, package_dirs: Sequence[Path] = (), unchecked_links: Sequence[str] = ()
) -> Tree:
    _check_counts(root)
    unknown = check_vocabulary(root)
    _strip_geometry(root, unchecked_links)
    remarks: dict[str, list[str]] = defaultdict(list)
    links = [_link(element, path, package_dirs, remarks) for element in root.findall("link")]
    joints = [_joint(element, remarks) for element in root.findall("joint")]
    tree = _joined(root.get("name") or path.stem, links, joints)
    for text, names in remarks.items():
        tree.note(names, text)
    tree.note(list(unchecked_links), "NOT CHECKED for collision, being among the unchecked_links")
    tree.note(unknown, "Not read, being unknown")
    return tree


def _strip_geometry(root: Element, names: Sequence[str]) -> None:
    links = {word(link, "name"): link for link in root.findall("link")}
    for name in names:
        if name not in links:
            raise ValueError(f"unchecked_links names {name!r}; valid links: {', '.join(links)}")
        links[name][:] = [part for part in links[name] if part.tag not in ("collision", "visual")]


def _check_counts(root: Element) -> None:
    links = root.findall("link")
    pieces = sum(len(link.findall("collision") or link.findall("visual")) for link in links)
    if not 0 < len(links) <= MAX_LINKS or len(root.findall("joint")) > MAX_LINKS or pieces > MAX_PIECES:
        raise ValueError(f"it must have from 1 to {MAX_LINKS} links, no more joints, and at most {MAX_PIECES:,} shapes")


def _joined(name: str, links: list[Link], joints: list[Joint]) -> Tree:
    for kind, names in (("links", [link.name for link in links]), ("joints", [joint.name for joint in joints])):
        if len(set(names)) < len(names):
            raise ValueError(f"two {kind} are named {Counter(names).most_common(1)[0][0]!r}")
    tree = Tree(name, {link.name: link for link in links}, {})
    for joint in joints:
        if missing := [link for link in (joint.parent, joint.child) if link not in tree.links]:
            raise ValueError(f"joint {joint.name!r} names the link {missing[0]!r}, which does not exist")
        if earlier := tree.links[joint.child].joint:
            raise ValueError(f"the joints {earlier.name!r} and {joint.name!r} form a loop; a URDF must be a tree")
        tree.links[joint.child].joint = joint
        tree.links[joint.parent].children.append(joint)
    if len(roots := [link.name for link in links if not link.joint]) > 1:
        raise ValueError(f"the links {', '.join(roots[:10])} have no parent; join all but one with fixed joints")
    ordered = tree.below(roots[0]) if roots else []
    if looped := [link.name for link in links if link not in ordered]:
        raise ValueError(f"the links {', '.join(looped[:10])} form a loop; a URDF must be a tree")
    tree.links = {link.name: link for link in ordered}
    tree.joints = {link.joint.name: link.joint for link in ordered if link.joint}
    return tree


def _link(element: Element, urdf: Path, package_dirs: Sequence[Path], remarks: dict[str, list[str]]) -> Link:
    link = Link(word(element, "name"), [], None)

    def find(filename: str) -> Path:
        path, package = find_mesh(filename, urdf, package_dirs), re.match(r"\s*package://+([^/\\]+)", filename)
        if package and not {package[1], unquote(package[1])} & set(path.parts):
            remarks[RENAMED].append(package[1])
        return path

    with within(f"link {link.name!r}"):
        parts = element.findall("collision") or element.findall("visual")
        link.pieces = [read_piece(part, find) for part in parts]
    if parts and parts[0].tag == "visual":
        remarks["These links have no <collision>, so their <visual> is used"].append(link.name)
    try:
        link.inertia = _inertia(element.find("inertial"))
    except ValueError:
        remarks["These links count as massless, as their <inertial> is not valid"].append(link.name)
    return link


def read_piece(element: Element, find: Callable[[str], Path]) -> Piece:
    if len(shapes := element.findall("geometry/*")) != 1 or shapes[0].tag not in (*SIZES, "mesh"):
        valid = f"one of {', '.join(SIZES)} or mesh"
        raise refusal(f"the <geometry> of its <{element.tag}>", [shape.tag for shape in shapes], valid)
    shape, pose = shapes[0], read_origin(element)
    if shape.tag != "mesh":
        size = {key: floats(shape, key, count) for key, count in SIZES[shape.tag].items()}
        return Piece(shape.tag, pose, {key: [length(value, key) for value in size[key]] for key in size})
    uniform = len(shape.get("scale", "").split()) == 1
    if 0 in (scale := floats(shape, "scale", 1) * 3 if uniform else floats(shape, "scale", 3, "1 1 1")):
        raise refusal("a mesh's scale", scale, "three numbers that are not zero")
    return Piece("mesh", pose, {"scale": scale}, find(word(shape, "filename")))


def _inertia(element: Element | None) -> pin.Inertia | None:
    """Moments that no body can have, being negative, are raised to zero."""
    if element is None:
        return None
    if (mass := floats(child(element, "mass"), "value", 1)[0]) < 0:
        raise refusal("mass", mass, "at least zero")
    tensor = element.find("inertia")
    matrix = np.array([[floats(tensor, f"i{min(a, b)}{max(a, b)}", 1, "0")[0] for a in "xyz"] for b in "xyz"])
    moments, axes = np.linalg.eigh(matrix)
    if moments[0] < 0:
        matrix = axes * np.maximum(moments, 0) @ axes.T
    return read_origin(element).act(pin.Inertia(mass, np.zeros(3), (matrix + matrix.T) / 2))


def _joint(element: Element, remarks: dict[str, list[str]]) -> Joint:
    name = word(element, "name")
    with within(f"joint {name!r}"):
        if (kind := word(element, "type")) not in JOINTS:
            hint = "The base must stand still: make this joint fixed, or write it as prismatic and revolute joints."
            raise refusal("type", kind, f"one of {', '.join(JOINTS)}", hint if kind in ("floating", "planar") else "")
        parent, moved = (word(child(element, tag), "link") for tag in ("parent", "child"))
        motion = element if kind != "fixed" else Element("joint")  # Exporters leave junk in fixed joints.
        if not (axis := np.array(floats(motion.find("axis"), "xyz", 3, "1 0 0"))).any():
            raise ValueError("its axis is zero")
        axis /= np.abs(axis).max()
        limits, set_aside = read_limits(motion, kind)
        if set_aside:
            remarks[set_aside].append(name)
        dynamics = {key: floats(motion.find("dynamics"), key, 1, "0") for key in ("damping", "friction")}
        mimic = None
        if (entry := motion.find("mimic")) is not None:
            factors = floats(entry, "multiplier", 1, "1") + floats(entry, "offset", 1, "0")
            mimic = Mimic(name, word(entry, "joint"), *factors)
        origin, axis = read_origin(element), axis / np.linalg.norm(axis)
    return Joint(name, kind, parent, moved, origin, axis, mimic=mimic, dynamics=dynamics, **vars(limits))


def read_origin(element: Element) -> pin.SE3:
    """A quaternion is normalised, as in urdfdom. It counts in any version, though urdfdom drops it before 1.1."""
    origin = element.find("origin")
    position = np.array(coordinates(floats(origin, "xyz", 3, "0 0 0"), "<origin>'s xyz"))
    if origin is None or "quat_xyzw" not in origin.attrib:
        return pin.SE3(pin.rpy.rpyToMatrix(*floats(origin, "rpy", 3, "0 0 0")), position)
    if not (quaternion := np.array(floats(origin, "quat_xyzw", 4))).any():
        raise ValueError("<origin>'s quat_xyzw is zero; no rotation is 0 0 0 1")
    quaternion /= np.abs(quaternion).max()
    return pin.SE3(pin.Quaternion(quaternion).normalized().matrix(), position)
