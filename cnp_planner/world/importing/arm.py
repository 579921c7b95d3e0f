"""The robot's kinematics and limits, which the later steps all consult."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin

from cnp_planner.formats.robot_folder import build_model
from cnp_planner.world.description import Limits
from cnp_planner.world.importing.budget import link_budget
from cnp_planner.world.importing.limits import arm_limits, note_massless
from cnp_planner.world.importing.planned import planned_joints, tool_link
from cnp_planner.world.importing.portable_urdf import skeleton
from cnp_planner.world.importing.survey import JointRoles, Survey, random_positions
from cnp_planner.world.importing.tree import Joint, Tree
from cnp_planner.world.importing.unplanned import classify_unplanned


class Arm(NamedTuple):
    tools: Sequence[str]
    tool_frames: list[pin.Frame]
    joints: list[Joint]  # the planned ones
    fingers: dict[str, float]  # the default positions of the joints that a start sets
    linkages: list[Joint]
    locked: dict[str, float]
    limits: Limits
    survey: Survey  # with the fingers at their defaults
    full_survey: Survey  # with the fingers anywhere, for what must hold at every start

    def survey_at(self, planned: np.ndarray) -> Survey:
        """Of these positions of the planned joints, with the fingers at their defaults."""
        return Survey(self.survey.model, self.survey.roles, planned, list(self.fingers.values()))


def build_arm(tree: Tree, tools: Sequence[str], options: Mapping[str, Any]) -> Arm:
    """Afterwards, each joint of the tree that moves is planned, a finger or a linkage."""
    joints = planned_joints(tree, tools, options)
    fingers, linkages, locked = classify_unplanned(tree, joints, tools, options, link_budget(len(tools)).bodies)
    roles = JointRoles(planned=joints, fingers=[tree.joints[name] for name in fingers], linkages=linkages)
    model = build_model(skeleton(tree), [joint.name for joint in roles.in_order])

    planned = random_positions(joints, seed=0)
    survey = Survey(model, roles, planned, list(fingers.values()))
    full_survey = Survey(model, roles, planned, random_positions(roles.fingers, seed=1)) if fingers else survey

    limits = arm_limits(tree, joints, survey.gravity(), options)
    note_massless(tree, [*joints, *linkages])
    frames = [model.frames[model.getBodyId(tool_link(tree, tool))] for tool in tools]
    return Arm(tools, frames, joints, fingers, linkages, locked, limits, survey, full_survey)
