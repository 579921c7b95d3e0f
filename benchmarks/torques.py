"""The torques that a motion needs, by pinocchio's inverse dynamics."""

import franka
import numpy as np
import pinocchio as pin
from demands import Demands, Load
from gaps import placed, solid, transform
from outlines import box_corners
from specs import Spec


def torque_share(torques: np.ndarray, spec: Spec) -> float:
    """The largest share of a joint's limit."""
    return float((np.abs(torques) / spec.torque).max())


def torque_rate_share(torques: np.ndarray, spec: Spec) -> float:
    """The same for the changes in torques that are a cycle apart."""
    return float((np.abs(np.diff(torques, axis=0)) / franka.CYCLE / spec.torque_rate).max())


def needed_torques(model: pin.Model, path: np.ndarray, demands: Demands) -> np.ndarray:
    """A row for all but the first and last of positions that are a controller's cycle apart."""
    spec = demands.spec
    model = model.copy()
    for load in demands.loads:
        tool = model.frames[model.getFrameId(load.tool, pin.BODY)]
        model.inertias[tool.parentJoint] += (tool.placement * demands.tool).act(_payload(load))
    qd = (path[2:] - path[:-2]) / (2 * franka.CYCLE)
    qdd = np.diff(path, 2, axis=0) / franka.CYCLE**2
    torques = pin.rneaInParallel(1, pin.ModelPool(model, 1), path[1:-1].T, qd.T, qdd.T).reshape(model.nv, -1)
    planned = torques[spec.columns(spec.joints)]
    for joint, driver, multiplier, _ in spec.mimics:
        planned[driver] += multiplier * planned[joint]
        planned[joint] = 0.0
    for column, linkage in zip(spec.columns(spec.linkages), spec.linkages.values(), strict=True):
        planned[linkage.driver] += linkage.multiplier * torques[column]
    return planned.T


def _payload(load: Load) -> pin.Inertia:
    """The uniform box around what is held, or else a point at the tool. Around one shape, it turns with the shape."""
    if not load.shapes:
        return pin.Inertia(load.payload, np.zeros(3), np.zeros((3, 3)))
    poses = [transform(shape.placement) for shape in load.shapes]
    frame = poses[0] if len(poses) == 1 else pin.SE3.Identity()
    corners = np.vstack([
        placed(box_corners(solid(shape)), frame.actInv(pose).homogeneous)
        for shape, pose in zip(load.shapes, poses, strict=True)
    ])  # fmt: skip
    low, high = corners.min(axis=0), corners.max(axis=0)
    box = pin.Inertia.FromBox(load.payload, *(high - low).tolist())
    box.lever = (low + high) / 2
    return frame.act(box)
