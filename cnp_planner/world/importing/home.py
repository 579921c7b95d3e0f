"""Choose a configuration from which the arm can plan."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pinocchio as pin

from cnp_planner.world.importing.arm import Arm
from cnp_planner.world.importing.limits import HOLDING_SHARE
from cnp_planner.world.importing.options import by_joint
from cnp_planner.world.importing.survey import CLEARANCE, FEW, Solid, Survey, coupled
from cnp_planner.world.importing.tree import Tree

ROOMY = 0.01  # metres

Apart: TypeAlias = list[tuple[Solid, Solid]]
States: TypeAlias = list[dict[str, float]]


def choose_home(tree: Tree, arm: Arm, apart: Apart, states: States, options: Mapping[str, Any]) -> np.ndarray:
    """The first that is free and can be held, of the SRDF's states and of configurations ever farther from neutral."""
    given = by_joint(options, "home", [joint.name for joint in arm.joints])
    candidates, preferred = _candidates(arm, states, given)
    if not len(candidates):
        raise ValueError(f"home must be within the joint limits, got {options.get('home')}")
    for count in (FEW // 4, len(candidates)):
        trial = arm.survey_at(candidates[:count])
        blocked = _blocked(arm, trial, apart)
        if (free := ~np.any(list(blocked.values()), axis=0)).any():
            cramped = _awkward(arm, trial) / 3 + sum(trial.close(a, b, ROOMY, count) for a, b in apart)
            cramped[:preferred] = -1
            return candidates[np.where(free, cramped, np.inf).argmin()]
        if all(joint.mimic or joint.name in given for joint in arm.joints):
            tree.note([cause for cause, where in blocked.items() if where[0]], "No plan can start at home")
            return candidates[0]
    causes = sorted(blocked, key=lambda cause: -blocked[cause].mean())[:3]
    listed = "; ".join(f"{cause} in {blocked[cause].mean():.0%}" for cause in causes if blocked[cause].any())
    hint = "Name the links that may touch in an SRDF, move what is in the way with fingers, or set effort"
    raise ValueError(f"none of {count} configurations is free: {listed}. {hint}")


def _candidates(arm: Arm, states: States, given: dict[str, float]) -> tuple[np.ndarray, int]:
    """Configurations within the limits that have the `given` positions, and how many of the first are the SRDF's."""
    names = [joint.name for joint in arm.joints]
    limits = arm.limits
    samples = arm.survey.q[:, : len(names)]
    low, high = np.nan_to_num([limits.lower, limits.upper], neginf=-np.pi, posinf=np.pi)
    margin = 0.1 * (high - low)
    zero_is_well_inside = (low < -margin) & (high > margin)
    neutral = np.where(zero_is_well_inside, 0, (low + high) / 2)
    states = [state for state in states if state.keys() & set(names)]
    named = [[state.get(name, neutral[index]) for index, name in enumerate(names)] for state in states]
    nearer = neutral + np.linspace(0, 1, FEW)[:, None] * (samples[:FEW] - neutral)
    candidates = np.vstack([np.reshape(named, (-1, len(names))), nearer.round(2), samples.round(3)])
    candidates[:, [names.index(name) for name in given]] = list(given.values())
    candidates = coupled(arm.joints, candidates)
    within = ((candidates >= limits.lower) & (candidates <= limits.upper) & np.isfinite(candidates)).all(axis=1)
    return candidates[within], int(within[: len(named)].sum())


def _blocked(arm: Arm, trial: Survey, apart: Apart) -> dict[str, np.ndarray]:
    """By cause, the configurations of the trial from which no plan could start."""
    blocked: dict[str, np.ndarray] = {}
    for a, b in apart:
        cause = f"{a.link} touches {b.link}"
        blocked[cause] = trial.close(a, b, CLEARANCE, len(trial.q)) | blocked.get(cause, False)
    for joint, weak in zip(arm.joints, (trial.gravity() > HOLDING_SHARE * arm.limits.effort).T, strict=True):
        blocked[f"{joint.name} lacks the effort to hold the arm"] = weak
    return blocked


def _awkward(arm: Arm, trial: Survey) -> np.ndarray:
    """One for being nearer a singularity than is usual and one for being low, averaged over the tools."""
    model = trial.model
    data = model.createData()
    chains = {frame.parentJoint: np.array(model.supports[frame.parentJoint])[1:] - 1 for frame in arm.tool_frames}

    def measures(q: np.ndarray) -> list[float]:
        found = []
        for wrist, columns in chains.items():
            jacobian = pin.computeJointJacobian(model, data, q, wrist).reshape(6, -1)[:, columns]
            found += [np.linalg.svd(jacobian, compute_uv=False)[-1], data.oMi[wrist].translation[2]]
        return found

    typical = np.median([measures(q) for q in arm.survey.q[:FEW]], axis=0)
    return (np.array([measures(q) for q in trial.q]) < typical - 1e-9).sum(axis=1) / len(chains)
