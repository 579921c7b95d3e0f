"""COLLADA meshes, through coal's assimp. What would hang it, crash it or be left out by it is refused first."""

import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from xml.etree.ElementTree import Element

import coal
import numpy as np

from cnp_planner.formats.reading import reading_bytes
from cnp_planner.formats.xml_file import MAX_DEPTH, floats, parse_xml
from cnp_planner.world.checks import refusal

MAX_NODES = 100_000  # with each instance counted as what it stands for


def read_collada(path: Path) -> np.ndarray:
    """The triangles (n, 3, 3), in metres. As in ROS, the axes are the file's own, whichever it calls up."""
    with reading_bytes(path) as content:
        root = parse_xml(content)
        if (metres := floats(root.find("asset/unit"), "meter", 1, "1")[0]) <= 0:
            raise refusal("<unit>'s meter", metres, "positive")
        _check_indices(root)
        _check_instances(root)
        try:
            mesh = coal.MeshLoader().load(str(path), np.full(3, metres))
        except (ValueError, RuntimeError) as error:
            cause = str(error).rpartition(str(path))[2].partition("Hint:")[0].strip()
            raise ValueError(f"it is not a valid DAE file: {cause:.200}") from None
        faces = [(face[0], face[1], face[2]) for face in map(mesh.tri_indices, range(mesh.num_tris))]
        if not faces:
            raise ValueError("it has no triangles")
        if not np.isfinite(triangles := np.array(mesh.vertices())[faces]).all():
            raise ValueError("it has a vertex that is NaN or infinite")
        return triangles


def _check_indices(root: Element) -> None:
    """Some exporters write -1 for a missing normal or texture point, which does no harm."""
    for faces in root.iterfind(".//mesh/*"):
        offsets = {part.get("semantic", "") + part.get("set", ""): int(part.get("offset", 0)) for part in faces}
        vertices = slice(offsets.get("VERTEX", 0), None, 1 + max([0, *offsets.values()]))
        for indices in [*faces.findall("p"), *faces.findall("vcount")]:
            text = indices.text or ""
            if indices.tag == "p" and "-1" in text and "-1" not in text.split()[vertices]:
                text = re.sub(r"(?<!\S)-1\b", "0", text)
            if found := re.search(r"[^0-9 \t\r\n]", text):
                raise ValueError(f"it is damaged: the indices in a <{indices.tag}> have the character {found[0]!r}")


def _check_instances(root: Element) -> None:
    nodes = [*root.iter("visual_scene"), *root.iter("node")]
    named = {f"#{node.get(key)}": node for key in ("name", "id") for node in nodes}
    geometries = {f"#{geometry.get('id')}" for geometry in root.iter("geometry")}
    for tag, known in (("instance_node", named), ("instance_geometry", geometries)):
        if lost := [part for node in nodes for part in node.findall(tag) if part.get("url") not in known]:
            raise ValueError(f"an <{tag}> refers to {lost[0].get('url')!r:.80}, which is not in the file")
    below = {
        node: [*node.findall("node"), *(named[n.attrib["url"]] for n in node.findall("instance_node"))]
        for node in nodes
    }
    counts: dict[Element, int] = {}
    depths: dict[Element, int] = {}
    try:
        for node in TopologicalSorter(below).static_order():
            counts[node] = 1 + sum(counts[part] for part in below[node])
            depths[node] = 1 + max((depths[part] for part in below[node]), default=0)
            if counts[node] > MAX_NODES or depths[node] > MAX_DEPTH:
                raise ValueError(f"with its instances, it has over {MAX_NODES:,} nodes or {MAX_DEPTH} levels")
    except CycleError:
        raise ValueError("a <node> is an instance of itself") from None
