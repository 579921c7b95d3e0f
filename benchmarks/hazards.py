"""Problems that are made to catch the proof out. Their ends may be invalid: any plan that is returned must be safe."""

from collections.abc import Callable

import numpy as np
import pinocchio as pin
from mesh_or_cloud import MeshOrCloud
from specs import SHIPPED
from trials import Rng, Trial

import cnp_planner as cnp
from cnp_planner.learning.problems import Case
from cnp_planner.world.shapes import Shape

GRAZES = (-5e-4, -5e-5, 0.0, 1e-4, 1e-3, 0.0019, 0.0021)  # Metres from the link. Negative is inside.
THICKNESSES = (0.0, 1e-6, 1e-3)


def _grazed_places(
    case: Case, rng: Rng, count: int, ends: bool = False, facing: np.ndarray | None = None
) -> list[cnp.Pose]:
    """Frames at or just off a link's surface at moments of the plain plan, with z pointing away from the link."""
    try:
        trajectory = cnp.plan(case.q0, case.goal, scene=case.scene, robot=case.robot, timeout=0.02)
    except cnp.PlanningError:
        return []
    spec, places = SHIPPED[case.robot.name], []
    for share in rng.choice((0.0, 1.0), count) if ends else rng.uniform(0.05, 0.95, count):
        body = case.robot.bodies[-1 - min(int(rng.exponential(2)), len(case.robot.bodies) - 2)]
        link = spec.arm.pose(body.name, spec.path(trajectory.at(share * trajectory.duration).q[None])[0])
        turn = pin.exp3(rng.uniform(-np.pi, np.pi, 3)) if facing is None else facing
        points = np.vstack(body.hulls) @ link.rotation.T + link.translation
        point = points[(points @ turn[:, 2]).argmax()] + rng.choice(GRAZES) * turn[:, 2]
        places.append(cnp.Pose(point, rpy=pin.rpy.matrixToRpy(turn)))
    return places


def _sliver(place: cnp.Pose, rng: Rng) -> Shape:
    """A plate, disc, wire, needle or speck that just reaches the place's xy plane."""
    thin, long = float(rng.choice(THICKNESSES)), rng.uniform(0.01, 0.2)
    level, upright = place @ cnp.Pose((0, 0, thin / 2)), place @ cnp.Pose((0, 0, long / 2))
    across = level @ cnp.Pose(rpy=(np.pi / 2, 0, 0))
    shapes = [
        cnp.Box((long, long, thin), pose=level),
        cnp.Box((thin, long, long), pose=upright),
        cnp.Box((thin, thin, thin), pose=level),
        cnp.Cylinder(long / 2, thin, pose=level),
        cnp.Cylinder(thin / 2, long, pose=across),
        cnp.Cylinder(thin / 2, long, pose=upright),
        cnp.Capsule(thin / 2, long, pose=across),
        cnp.Sphere(thin / 2, pose=level),
    ]
    return shapes[rng.integers(len(shapes))]


def _with(case: Case, shapes: list[Shape], rng: Rng) -> Trial:
    clearance = float(rng.choice((0.002, 0.002, 0.0)))
    return Trial(case._replace(scene=case.scene.add(*shapes)), case.goal, {"clearance": clearance})


def _grazing(case: Case, rng: Rng) -> Trial:
    return _with(case, [_sliver(place, rng) for place in _grazed_places(case, rng, 2)], rng)


def _grazing_ends(case: Case, rng: Rng) -> Trial:
    return _with(case, [_sliver(place, rng) for place in _grazed_places(case, rng, 1, ends=True)], rng)


def _giant(case: Case, rng: Rng) -> Trial:
    """A solid of up to 90 m that grazes the arm's outermost point, twice over. There float32 is at its coarsest."""
    size, bare = rng.uniform(1, 90), case._replace(scene=cnp.Scene())
    places = _grazed_places(bare, rng, 40, facing=pin.exp3(rng.uniform(-np.pi, np.pi, 3)))
    outermost = sorted(places, key=lambda place: place.position @ place.rotation[:, 2])[-1:]
    poses = [place @ cnp.Pose((0, 0, size / 2)) for place in outermost]
    kind = rng.integers(3)
    shapes: list[Shape] = [
        (cnp.Box([size] * 3, pose=pose), cnp.Sphere(size / 2, pose=pose), cnp.Cylinder(size / 2, size, pose=pose))[kind]
        for pose in poses
    ]
    return _with(bare, shapes * 2, rng)


def _shards(case: Case, rng: Rng) -> Trial | None:
    """A mesh of loose triangles, some of them slivers, segments or points."""
    bare, corners = case._replace(scene=cnp.Scene()), []
    for place in _grazed_places(bare, rng, 6):
        local = rng.uniform((-0.05, -0.05, 0), 0.05, (3, 3)) * [[0], [rng.choice((0, 1, 1))], [1]]
        local[2] = (local[2], local[1], 0.5 * local[1] + (0, 0, 1e-7))[rng.integers(3)]
        corners.append(local @ place.rotation.T + place.position)
    if not corners:
        return None
    mesh = cnp.Mesh.from_triangles(np.vstack(corners), np.arange(3 * len(corners)).reshape(-1, 3))
    return Trial(bare, case.goal, {"scene": cnp.Scene([mesh])}, MeshOrCloud("mesh", np.array(corners)))


def _specks(case: Case, rng: Rng) -> Trial | None:
    """A cloud of a few points with no size, each many times over."""
    bare = case._replace(scene=cnp.Scene())
    if not len(points := np.array([place.position for place in _grazed_places(bare, rng, 6)])):
        return None
    cloud = cnp.PointCloud(np.repeat(points, 20, axis=0), 0.0)
    return Trial(bare, case.goal, {"scene": cnp.Scene([cloud])}, MeshOrCloud("cloud", points[:, None]))


def _together(case: Case, rng: Rng) -> Trial:
    """Any of the options at once, with a held plate or rod."""
    size = rng.permutation([rng.choice(THICKNESSES), rng.uniform(0, 0.03), rng.uniform(0, 0.15)])
    options = {
        "holding": cnp.Box(size, pose=cnp.Pose((0, 0, 0.01)), name="part"),
        "payload": rng.uniform(0, 3),
        "approach": rng.uniform(0.001, 0.08),
        "retreat": rng.uniform(0.001, 0.08),
        "max_tilt": rng.uniform(1.5, 3),
        "clearance": rng.uniform(0, 0.02),
        "self_clearance": rng.uniform(0, 0.01),
        "headway": float(rng.choice((0.0, rng.uniform(0, 0.05)))),
        "max_tool_speed": rng.uniform(0.25, 1.5),
        "configuration": str(rng.choice(("keep", "any"))),
        "speed": rng.uniform(0.6, 1),
        "proposals": int(rng.choice((0, 1, 32))),
        "seed": int(rng.integers(2**62)),
    }
    chosen = {name: value for name, value in options.items() if rng.random() < 0.35}
    if "holding" in chosen:
        chosen.setdefault("payload", 0.0)
    return Trial(case, case.goal, chosen)


HAZARDS: dict[str, Callable[[Case, Rng], Trial | None]] = {
    "plain": lambda case, rng: Trial(case, case.goal, {}),
    "grazing": _grazing,
    "tight ends": _grazing_ends,
    "giant": _giant,
    "shards": _shards,
    "specks": _specks,
    "together": _together,
}
