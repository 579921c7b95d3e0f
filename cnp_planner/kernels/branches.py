"""An arm's branch: which way its shoulder, elbow and wrist are folded.

Each is the sign of a measure that is zero where two branches meet, at a singularity. For the elbow and the wrist that
is the sine of one joint's angle from there. For the shoulder it is how far the wrist is ahead of the first axis.
"""

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.kinematics import sine_cosine
from cnp_planner.kernels.lanes import Lanes, bits, pick
from cnp_planner.kernels.memory import load
from cnp_planner.kernels.records import Record
from cnp_planner.kernels.vectors import load_frame, place, read_vec, rotate

EITHER = 0.03  # A measure this near zero is on both branches.
SHOULDER_UNIT = 0.3  # The metres ahead that count as 1.


@inline
def fold_measure(robot: Record, chain: Record, index: int) -> Lanes:
    fold = robot.fold[index]
    if fold.wrist_frame == 0:
        return sine_cosine(load(chain.q, fold.joint) - fold.angle)[0]
    shoulder = load_frame(chain.frame, fold.joint + 1)
    wrist = place(load_frame(chain.frame, fold.wrist_frame), read_vec(fold.wrist, 0))
    return ((wrist - shoulder.origin) @ rotate(shoulder, read_vec(fold.ahead, 0))) * (1 / SHOULDER_UNIT)


@inline
def note_branch(robot: Record, chain: Record, task: Record) -> None:
    """Take the chain's first lane as the start."""
    for index in range(robot.folds):
        measure = pick(fold_measure(robot, chain, index), 0)
        task.branch[index] = 1.0 if measure > EITHER else -1.0 if measure < -EITHER else 0.0


@routine
def off_branch(robot: Record, chain: Record, task: Record) -> int:
    """A bit for each lane that is not on the start's branch."""
    off = 0
    for index in range(robot.folds):
        off |= bits(fold_measure(robot, chain, index) * task.branch[index] < -EITHER)
    return off
