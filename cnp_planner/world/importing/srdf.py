"""What the importer uses of an SRDF."""

from pathlib import Path
from typing import NamedTuple

from cnp_planner.formats.xml_file import floats, reading_robot, word
from cnp_planner.world.importing.tree import Tree

Pair = frozenset[str]


class Srdf(NamedTuple):
    disabled: set[Pair]  # pairs of links that need no check
    states: list[dict[str, float]]  # named configurations, those called home or the like first


def read_srdf(path: Path | None, tree: Tree) -> Srdf:
    if path is None:
        return Srdf(set(), [])
    with reading_robot(path) as root:
        disabled, enabled = (
            {Pair((word(entry, "link1"), word(entry, "link2"))) for entry in root.findall(tag)}
            for tag in ("disable_collisions", "enable_collisions")
        )
        for entry in root.findall("disable_default_collisions"):
            disabled |= {Pair((word(entry, "link"), other)) for other in tree.links}
        if root.find("link") is not None or (disabled and not any(pair <= tree.links.keys() for pair in disabled)):
            raise ValueError(f"it is not an SRDF for this robot, whose links are {', '.join(list(tree.links)[:5])}...")
        usual = ("home", "ready", "default", "rest")
        states = sorted(root.findall("group_state"), key=lambda state: state.get("name", "").lower() not in usual)
        joints = [[joint for joint in state.findall("joint") if joint.get("name") in tree.joints] for state in states]
        return Srdf(disabled - enabled, [{word(j, "name"): floats(j, "value", 1)[0] for j in own} for own in joints])
