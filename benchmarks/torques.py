"""The torques that a motion needs, by pinocchio's inverse dynamics."""

import franka
import numpy as np
import pinocchio as pin
from demands import Demands
from gaps import solid, transform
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
    model, tool = model.copy(), model.frames[model.getFrameId(spec.tool, pin.BODY)]
    model.inertias[tool.parentJoint] += (tool.placement * demands.tool).act(_payload(demands))
    qd, qdd = (path[2:] - path[:-2]) / (2 * franka.CYCLE), np.diff(path, 2, axis=0) / franka.CYCLE**2
    torques = pin.rneaInParallel(1, pin.ModelPool(model, 1), path[1:-1].T, qd.T, qdd.T).reshape(model.nv, -1)
    torques = torques[spec.columns[: len(spec.joints)]]
    for joint, driver, multiplier, _ in spec.mimics:
        torques[driver], torques[joint] = torques[driver] + multiplier * torques[joint], 0.0
    return torques.T


def _payload(demands: Demands) -> pin.Inertia:
    """The uniform box around what is held, or else a point at the tool."""
    if not demands.held:
        return pin.Inertia(demands.payload, np.zeros(3), np.zeros((3, 3)))
    shape = solid(demands.held)
    shape.computeLocalAABB()
    sides = shape.aabb_local.max_ - shape.aabb_local.min_
    return transform(demands.held.placement).act(pin.Inertia.FromBox(demands.payload, *sides.tolist()))
