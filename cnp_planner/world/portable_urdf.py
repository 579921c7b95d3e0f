"""Rewrite a URDF so that it needs nothing outside its folder."""

import re
from copy import deepcopy
from xml.etree import ElementTree

import coal
import numpy as np

COLOUR = "0.9 0.9 0.9 1"
STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def portable_urdf(text: str, shapes: dict[str, list[coal.CollisionGeometry]]) -> tuple[str, dict[str, bytes]]:
    """The new URDF, and its mesh files by relative path. Each link is drawn as its collision geometry.

    `shapes` holds each link's collision shapes as pinocchio loaded them: in the URDF's order, and already scaled.
    """
    root = ElementTree.fromstring(text)
    meshes: dict[str, bytes] = {}
    for element in list(root):
        if element.tag not in ("link", "joint"):
            root.remove(element)
    for link in root.findall("link"):
        name = link.attrib["name"]
        for visual in link.findall("visual"):
            link.remove(visual)
        collisions, loaded = link.findall("collision"), shapes.get(name, [])
        if len(collisions) != len(loaded):
            raise ValueError(f"link {name!r} has a <collision> that pinocchio cannot read")
        for collision, shape in zip(collisions, loaded, strict=True):
            if (mesh := collision.find("geometry/mesh")) is not None:
                path = f"meshes/{len(meshes)}_{re.sub(r'[^A-Za-z0-9_]', '_', name)}.stl"
                mesh.attrib, meshes[path] = {"filename": path}, _stl(shape)
            link.append(_drawn(collision))
    root.insert(0, ElementTree.Comment(" Changed by cnp_planner's importer: mesh paths and visual geometry. "))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n", meshes


def _drawn(collision: ElementTree.Element) -> ElementTree.Element:
    visual = ElementTree.Element("visual")
    visual.extend(deepcopy(child) for child in collision if child.tag in ("origin", "geometry"))
    ElementTree.SubElement(ElementTree.SubElement(visual, "material", name="body"), "color", rgba=COLOUR)
    return visual


def _stl(mesh: coal.BVHModelBase) -> bytes:
    indices = [[mesh.tri_indices(triangle)[corner] for corner in range(3)] for triangle in range(mesh.num_tris)]
    corners = np.array(mesh.vertices())[indices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    triangles = np.zeros(len(corners), STL_TRIANGLE)
    triangles["corners"] = corners
    triangles["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    return bytes(80) + len(triangles).to_bytes(4, "little") + triangles.tobytes()
