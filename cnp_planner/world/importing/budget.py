"""How much of a robot the planner has room for."""

from typing import NamedTuple

from cnp_planner.formats import robot_schema

MOVING_JOINTS = robot_schema.MAX_JOINTS
TOOLS = robot_schema.MAX_TOOLS
BODIES = robot_schema.MAX_BODIES
HULLS = robot_schema.MAX_HULLS
SPHERES = robot_schema.MAX_SPHERES
CONTROLLER_CAPSULES = robot_schema.MAX_CAPSULES
BODY_VERTICES = robot_schema.MAX_BODY_VERTICES

HELD_HULLS, HELD_SPHERES = 16, 48  # Kept free for what each tool holds, which is one more body.
CAPSULE_SPHERES = 16  # At most, for each of the controller's capsules.


class Budget(NamedTuple):
    """What is left for the links."""

    bodies: int
    hulls: int
    spheres: int


def link_budget(tools: int, capsules: int = 0) -> Budget:
    budget = Budget(
        bodies=BODIES - tools,
        hulls=HULLS - HELD_HULLS * tools - capsules,
        spheres=SPHERES - HELD_SPHERES * tools - CAPSULE_SPHERES * capsules,
    )
    if capsules > CONTROLLER_CAPSULES or budget.spheres < budget.bodies:
        raise ValueError(f"its {capsules} controller capsules leave no room for its links; give fewer in shell_urdf")
    return budget
