"""`cnp-planner add-robot`."""

from pathlib import Path
from typing import Any

from cnp_planner.commands import add_command

PER_JOINT = {
    "lower": "lowest positions, in rad or m (default: the URDF's)",
    "upper": "highest positions (default: the URDF's)",
    "velocity": "speed limits (default: the URDF's, or 1 rad/s and 0.25 m/s)",
    "acceleration": "acceleration limits (default: the URDF's, or 3 rad/s^2 and 1 m/s^2)",
    "jerk": "jerk limits (default: the URDF's, or 20 times the acceleration)",
    "effort": "torque or force limits, or inf (default: the URDF's, or none)",
    "torque_rate": "limits on how quickly each effort changes, per second, or inf (default: none)",
    "home": "a resting configuration (default: one that is free)",
    "fingers": "default positions of the joints that are not planned, such as fingers or a head",
}


def add_to(commands: Any) -> None:
    about = "make a robot folder from a URDF, and report how it fits and what was assumed"
    values = "VALUE is one number for all joints, a number for each, or JOINT=NUMBER for some."
    add = add_command(commands, "add-robot", _run, about, epilog=values)
    add("urdf", metavar="URDF")
    add("--out", required=True, metavar="FOLDER", help="the new robot folder")
    add("--tool", nargs="+", metavar="FRAME", help="the frames that goals refer to (default: the end of the arm)")
    add("--srdf", metavar="FILE", help="names the links that may touch (default: they are worked out)")
    add("--package-dirs", nargs="+", metavar="FOLDER", help="where package:// meshes are (default: around the URDF)")
    add("--unchecked-links", nargs="+", metavar="LINK", help="links whose geometry is left out (default: none)")
    add("--max-tool-speed", type=float, metavar="SPEED", help="the tool's speed limit, in m/s (default: none)")
    for option, meaning in PER_JOINT.items():
        add(_flag(option), nargs="+", metavar="VALUE", help=meaning)


def _run(urdf: str, out: str, **options: Any) -> None:
    from cnp_planner.formats.robot_folder import DESCRIPTION_FILE
    from cnp_planner.world.importer import import_robot
    from cnp_planner.world.importing.report import assumptions, fit_table

    folder = Path(out).expanduser()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"{out} already exists; name a new folder")
    options |= {key: _per_joint(key, options[key]) for key in PER_JOINT if key in options}
    robot = import_robot(urdf, folder, **options)
    tools = " and ".join(robot.tools)
    print(f"{robot.name}: {len(robot.joint_names)} joints to {tools}: {', '.join(robot.joint_names)}\n")
    print(*fit_table(robot), "", *assumptions(robot), sep="\n")
    print(f"\nUse it with plan(..., robot={out!r}). Its limits are in {folder / DESCRIPTION_FILE}.")


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _per_joint(option: str, words: list[str]) -> Any:
    try:
        if all("=" in word for word in words):
            return {name: float(value) for name, _, value in (word.rpartition("=") for word in words)}
        return float(words[0]) if len(words) == 1 else [float(word) for word in words]
    except ValueError:
        raise ValueError(f"{_flag(option)} takes numbers, or JOINT=NUMBER for each; got {' '.join(words)}") from None
