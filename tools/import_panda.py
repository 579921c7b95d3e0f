"""Rebuild robots/panda from Franka's description in the example-robot-data package."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

from cnp_planner.world.importer import import_robot
from cnp_planner.world.robot import SHIPPED


def main() -> None:
    share = Path(str(distribution("example-robot-data").locate_file("cmeel.prefix/share")))
    source = share / "example-robot-data/robots/panda_description"
    robot = import_robot(
        source / "urdf/panda.urdf",
        SHIPPED / "panda",
        srdf=source / "srdf/panda.srdf",
        package_dirs=[share],
        tool="panda_hand_tcp",
        home=[0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785],
        fingers=[0.04, 0.04],
        acceleration=[15.0, 7.5, 10.0, 12.5, 15.0, 20.0, 20.0],
        jerk=[7500.0, 3750.0, 5000.0, 6250.0, 7500.0, 10000.0, 10000.0],
        shell_urdf=source / "urdf/panda_collision.urdf",
        shell_links=[("panda_link3", "panda_link7"), ("panda_link3", "panda_hand")],  # As in panda_moveit_config.
    )
    shutil.copyfile(source / "LICENSE", robot.folder / "LICENSE")
    for body in robot.bodies:
        print(f"{body.name:20} {len(body.spheres):3} spheres, overshoot {1000 * body.overshoot:4.1f} mm")


if __name__ == "__main__":
    main()
