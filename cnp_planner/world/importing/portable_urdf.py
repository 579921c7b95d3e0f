"""Write an imported robot as a URDF that needs nothing outside its folder."""

import re
from dataclasses import replace
from itertools import chain
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pinocchio as pin

from cnp_planner.formats.urdf_elements import add_numbers, add_origin
from cnp_planner.world.importing.hulls import faces_of, normals
from cnp_planner.world.importing.tree import Joint, Link, Piece, Tree

COLOUR = "0.9 0.9 0.9 1"
STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def portable_urdf(tree: Tree) -> tuple[str, dict[str, bytes], dict[Piece, str]]:
    """The URDF, its mesh files by relative path, and each piece's path. Links are drawn as their collision geometry.

    pybullet takes a mesh for its hull, so a mesh that was cut collides as its hulls. A fixture is only drawn.
    """
    root = skeleton(tree)
    paths = {}
    files: dict[str, bytes] = {}

    def stored(link: Link, triangles: np.ndarray) -> str:
        path = f"meshes/{len(files)}_{re.sub(r'[^A-Za-z0-9_]', '_', link.name)[:80]}.stl"
        files[path] = _stl(triangles)
        return path

    for element, link in zip(root.findall("link"), tree.links.values(), strict=True):
        for piece in chain.from_iterable(map(_standard, link.pieces)):
            if piece.kind == "mesh":
                paths[piece] = stored(link, piece.triangles)
            visual = _shape(element, "visual", piece, paths.get(piece))
            SubElement(SubElement(visual, "material", name="body"), "color", rgba=COLOUR)
            if len(piece.hulls) > 1:
                for hull in piece.hulls:
                    _shape(element, "collision", piece, stored(link, faces_of(hull)))
            elif not piece.fixture:
                _shape(element, "collision", piece, paths.get(piece))
    root.insert(0, ElementTree.Comment(" Written by cnp_planner's importer from the robot's own URDF. "))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n", files, paths


def skeleton(tree: Tree) -> Element:
    """The <robot>, with no geometry."""
    root = Element("robot", name=tree.name)
    for link in tree.links.values():
        element = SubElement(root, "link", name=link.name)
        # To a link with no <inertial>, pybullet gives a kilogram, which a mere frame should not have.
        if link.inertia is not None or not (link.pieces or (link.joint and link.joint.moves)):
            inertia = pin.Inertia.Zero() if link.inertia is None else link.inertia
            inertial = SubElement(element, "inertial")
            add_numbers(inertial, "origin", xyz=inertia.lever)
            add_numbers(inertial, "mass", value=inertia.mass)
            entries = {f"i{'xyz'[a]}{'xyz'[b]}": inertia.inertia[a, b] for a in range(3) for b in range(a, 3)}
            add_numbers(inertial, "inertia", **entries)
        if link.joint:
            _joint(root, link.joint)
    return root


def _standard(piece: Piece) -> list[Piece]:
    """A capsule is not standard URDF, so it is written as the cylinder and the two spheres that make it up."""
    if piece.kind != "capsule":
        return [piece]
    [length] = piece.size["length"]
    ends = [piece.pose * pin.SE3(np.eye(3), np.array([0, 0, z])) for z in (-length / 2, length / 2)]
    caps = [replace(piece, kind="sphere", pose=end, size={"radius": piece.size["radius"]}) for end in ends]
    return [replace(piece, kind="cylinder"), *caps] if length else caps[:1]


def _joint(root: Element, joint: Joint) -> None:
    element = SubElement(root, "joint", name=joint.name, type=joint.kind)
    SubElement(element, "parent", link=joint.parent)
    SubElement(element, "child", link=joint.child)
    add_origin(element, joint.origin)
    if joint.moves:
        ends = {} if joint.kind == "continuous" else {"lower": joint.lower, "upper": joint.upper}
        velocity, effort = np.nan_to_num([joint.velocity, joint.effort], posinf=0)
        add_numbers(element, "axis", xyz=joint.axis)
        add_numbers(element, "limit", **ends, velocity=velocity, effort=effort)
        add_numbers(element, "dynamics", **joint.dynamics)
    if mimic := joint.mimic:
        add_numbers(element, "mimic", multiplier=mimic.multiplier, offset=mimic.offset).set("joint", mimic.driver)


def _shape(link: Element, tag: str, piece: Piece, path: str | None) -> Element:
    add_origin(element := SubElement(link, tag), piece.pose)
    if path:
        SubElement(SubElement(element, "geometry"), "mesh", filename=path)
    else:
        add_numbers(SubElement(element, "geometry"), piece.kind, **piece.size)
    return element


def _stl(corners: np.ndarray) -> bytes:
    crosses = normals(corners)
    triangles = np.zeros(len(corners), STL_TRIANGLE)
    triangles["corners"] = corners
    triangles["normal"] = crosses / np.maximum(np.linalg.norm(crosses, axis=1, keepdims=True), 1e-30)
    return bytes(80) + len(triangles).to_bytes(4, "little") + triangles.tobytes()
