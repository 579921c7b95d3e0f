"""Find where the arm ends, for a user who names no tool."""

import re

import numpy as np

from cnp_planner.world.importing.tree import Joint, Link, Tree

# Best first.
TOOL_NAMES = ("tcp", "tool0", "tool|grasp(ing|target)?|gripper_frame", "ee|eef|end_?effector|effector", "flange")
FINGER_NAMES = re.compile("finger|grip|jaw|knuckle|thumb|claw", re.IGNORECASE)
LONGEST_FINGER, WHOLE_ARM = 3, 5  # independent joints


def evident_tool(tree: Tree) -> str:
    """The frame at the end of the one arm. A ValueError lists the candidates if there are several."""
    if not any(joint.moves for joint in tree.joints.values()):
        raise ValueError("it has no movable joint")
    if len(tools := _ends(tree, tree.root, [])) > 1:
        remedy = "name the end of one as tool, or of several in a list"
        raise ValueError(f"it has several arms, so {remedy}; candidates: {', '.join(tools)}")
    tree.notes.append(f"The tool is taken to be {tools[0]}")
    return tools[0]


def _ends(tree: Tree, link: str, arm: list[Joint]) -> list[str]:
    """The tools of the arms that go on from a link, which the joints `arm` lead to."""
    rigid = tree.below(link, rigid=True)
    branches = [joint for part in rigid for joint in part.children if joint.moves]
    if len(branches) > 1:
        branches = _arms_among(tree, branches, len(arm))
    if arm and not FINGER_NAMES.search(arm[-1].name):
        fingers = [joint for joint in branches if FINGER_NAMES.search(joint.name) and _length(tree, joint) < WHOLE_ARM]
        branches = [joint for joint in branches if joint not in fingers]
    if not branches:
        return [min(rigid, key=lambda part: _rank(tree, part, link)).name]
    return [tool for joint in branches for tool in _ends(tree, joint.child, [*arm, joint])]


def _arms_among(tree: Tree, branches: list[Joint], joints_before: int) -> list[Joint]:
    """Leave out heads, wheels and linkages beside an arm, and all of a hand's fingers."""
    lengths = [_length(tree, joint) for joint in branches]
    second, longest = sorted(lengths)[-2:]
    if second <= LONGEST_FINGER and longest >= second + 2 and (joints_before < WHOLE_ARM or not second):
        return [branches[lengths.index(longest)]]
    named = [joint for joint in branches if any(_name_rank(part) < len(TOOL_NAMES) for part in tree.below(joint.child))]
    if len(named) == 1 and longest <= LONGEST_FINGER:
        return named
    if joints_before >= WHOLE_ARM or longest <= min(joints_before, LONGEST_FINGER):
        return []
    enough = min(longest, LONGEST_FINGER + 1)
    return [joint for joint, length in zip(branches, lengths, strict=True) if length >= enough]


def _length(tree: Tree, first: Joint) -> int:
    """The most independent joints on any chain that begins with this one."""
    counts = {first.parent: 0}
    for link in tree.below(first.child):
        assert link.joint
        counts[link.name] = counts[link.joint.parent] + (link.joint.moves and not link.joint.mimic)
    return max(counts.values())


def _name_rank(link: Link) -> int:
    found = [bool(re.search(f"(?<![a-z])({names})(?![a-z])", link.name.lower())) for names in TOOL_NAMES]
    return [*found, True].index(True)


def _rank(tree: Tree, link: Link, wrist: str) -> tuple[int, bool, float, int]:
    """By name, then anything but a sensor, then the farthest from the last joint."""
    sensor = bool(re.search("camera|optical|sensor|imu|accelerometer|range|finger", link.name.lower()))
    distance = round(float(np.linalg.norm(tree.pose(link.name, wrist).translation)), 6)
    return _name_rank(link), sensor, -distance, -len(tree.path(link.name))
