"""The arm's kinematics and limits, which the later steps all consult."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cnp_planner.formats.robot_folder import build_model
from cnp_planner.world.description import Limits
from cnp_planner.world.importing.chain import arm_joints
from cnp_planner.world.importing.fingers import finger_positions, settle_others, with_named_fingers
from cnp_planner.world.importing.limits import arm_limits, note_massless
from cnp_planner.world.importing.portable_urdf import skeleton
from cnp_planner.world.importing.survey import Survey, random_configurations
from cnp_planner.world.importing.tree import Joint, Tree


class Arm(NamedTuple):
    tool: str
    joints: list[Joint]
    fingers: dict[str, float]  # their default positions
    limits: Limits
    survey: Survey


def build_arm(tree: Tree, tool: str, options: Mapping[str, Any]) -> Arm:
    """Afterwards, the only joints of the tree that move are the arm's and the fingers."""
    joints = arm_joints(tree, tool, options)
    options = with_named_fingers(tree, joints, options)
    settle_others(tree, joints, options)
    model = build_model(skeleton(tree))
    fingers = finger_positions(tree, list(model.names)[len(joints) + 1 :], options)
    survey = Survey(model, random_configurations(joints), list(fingers.values()))
    limits = arm_limits(tree, joints, survey.gravity(), options)
    note_massless(tree, joints)
    return Arm(tool, joints, fingers, limits, survey)
