"""Read a controller's self-collision capsules from a URDF, which has to spell each as a cylinder and two spheres."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio as pin

from cnp_planner.formats.xml_file import floats, reading_robot
from cnp_planner.world.checks import length
from cnp_planner.world.description import Shell
from cnp_planner.world.importing.urdf import read_origin
from cnp_planner.world.importing.vocabulary import check_vocabulary

CAP_OFFSET = 1e-3  # metres from a cylinder's end within which a sphere counts as its cap


def read_capsules(urdf: Path, model: pin.Model) -> list[Shell]:
    """The capsules on the links of `model`, base to tip."""
    capsules: list[Shell] = []
    with reading_robot(urdf) as root:
        check_vocabulary(root)
        for link in root.findall("link"):
            name = link.get("name", "")
            parts = [_part(name, collision) for collision in link.findall("collision")]
            if parts and not model.existBodyName(name):
                raise ValueError(f"its link {name!r} is not a link of the robot")
            capsules += _merged(parts)
    return sorted(capsules, key=lambda capsule: model.getBodyId(capsule.link))


def _part(link: str, collision: Element) -> Shell:
    """The capsule around one cylinder or sphere."""
    if (shape := collision.find("geometry/*")) is None or shape.tag not in ("cylinder", "sphere"):
        raise ValueError(f"link {link!r} has a controller capsule that is neither a cylinder nor a sphere")
    pose = read_origin(collision)
    height = length(floats(shape, "length", 1)[0], "length") if shape.tag == "cylinder" else 0.0
    ends = pose.translation + np.outer([-height / 2, height / 2], pose.rotation[:, 2])
    return Shell(link, ends, length(floats(shape, "radius", 1)[0], "radius"))


def _merged(parts: list[Shell]) -> list[Shell]:
    """Drop each cylinder's caps, and widen it by as much as they stuck out."""
    capsules: list[Shell] = []
    for part in sorted(parts, key=_is_sphere):
        offsets = [float(np.linalg.norm(capsule.ends - part.ends[0], axis=1).min()) for capsule in capsules]
        if _is_sphere(part) and min(offsets, default=np.inf) <= CAP_OFFSET:
            capped = capsules[index := int(np.argmin(offsets))]
            capsules[index] = Shell(capped.link, capped.ends, max(capped.radius, part.radius + offsets[index]))
        else:
            capsules.append(part)
    return capsules


def _is_sphere(capsule: Shell) -> bool:
    return np.array_equal(*capsule.ends)
