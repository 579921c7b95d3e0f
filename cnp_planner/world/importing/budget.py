"""How much of a robot the planner has room for."""

from typing import NamedTuple

MOVING_JOINTS = 32  # The planned joints and the linkages together.
TOOLS = 4
BODIES, HULLS, SPHERES = 64, 1024, 1024
CONTROLLER_CAPSULES = 64
BODY_VERTICES = 16384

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
