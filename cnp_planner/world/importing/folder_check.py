"""Check that a folder's robot.json, by which plans are made, covers all that its URDF and meshes say.

The geometry takes long to check, so the user's cache remembers each content that has passed.
"""

import re
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

import pinocchio as pin

from cnp_planner.formats.robot_folder import DESCRIPTION_FILE, URDF_FILE
from cnp_planner.formats.xml_file import reading_robot
from cnp_planner.world.description import Description
from cnp_planner.world.importing.cache import cache_root, content_key
from cnp_planner.world.importing.tree import Joint, Tree
from cnp_planner.world.importing.urdf import parse_urdf, read_piece

_STORED_MESH = re.compile(r"meshes/\d+_\w*\.stl")  # As the importer names them.


def check_folder(folder: Path, description: Description, model: pin.Model) -> None:
    with reading_robot(folder / URDF_FILE) as root:
        if any("quat_xyzw" in origin.attrib for origin in root.iter("origin")):
            raise ValueError("in a folder, an <origin> must have rpy, since not every program reads quat_xyzw")
        tree = parse_urdf(root, folder / URDF_FILE)
        for name in (*description.joint_names, *description.linkage_names):
            _check_mimic(tree.joints[name], description)
        for index, name in enumerate(description.finger_names, len(description.joint_names)):
            _check_finger(tree.joints[name], index, model)
        _keep_solid_pieces(tree, root, folder)
    meshes = [piece.file for link in tree.links.values() for piece in link.pieces if piece.file]
    passed = cache_root() / "checked" / content_key([folder / DESCRIPTION_FILE, folder / URDF_FILE, *meshes])
    with suppress(OSError):
        if passed.exists():
            return
    from cnp_planner.world.importing.enclosure import check_enclosure

    check_enclosure(folder, description.bodies, tree)
    with suppress(OSError):  # With no cache, it is checked each time.
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()


def _check_mimic(joint: Joint, description: Description) -> None:
    if joint.mimic and joint.mimic not in description.mimics:
        raise ValueError(f"joint {joint.name!r} has a <mimic> that is not among {DESCRIPTION_FILE}'s mimics")


def _check_finger(joint: Joint, index: int, model: pin.Model) -> None:
    if joint.lower > model.lowerPositionLimit[index] or joint.upper < model.upperPositionLimit[index]:
        raise ValueError(f"the finger {joint.name!r} has soft limits; in a folder, write them in its <limit>")


def _keep_solid_pieces(tree: Tree, root: Element, folder: Path) -> None:
    """Leave each link with the pieces that its body must enclose."""
    base = {link.name for link in tree.below(tree.root, rigid=True)}
    for element in root.findall("link"):
        link = tree.links[element.attrib["name"]]
        if link.name in base and element.find("collision") is None:
            link.pieces = []  # These are drawings of fixtures.
        link.pieces += map(partial(read_piece, find=folder.joinpath), _cut_meshes(element))


def _cut_meshes(link: Element) -> list[Element]:
    """A collision mesh that the importer cut stands in the URDF as a <visual>, just before its hulls."""

    def filename(element: Element) -> str:
        mesh = element.find("geometry/mesh")
        return "" if mesh is None else mesh.get("filename", "")

    drawn = [(first, second) for first, second in pairwise(link) if (first.tag, second.tag) == ("visual", "collision")]
    return [
        visual
        for visual, hull in drawn
        if _STORED_MESH.fullmatch(filename(visual)) and filename(visual) != filename(hull)
    ]
