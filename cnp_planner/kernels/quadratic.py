"""A small quadratic programme over the control points of a path, solved by a dual active-set method."""

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.lanes import bits, first_bit, spread, total
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.records import JOINTS, POINTS, Record, record
from cnp_planner.kernels.vectors import Array

ROWS, PIVOTS = 320, 32  # The most constraints, and the most that one solution takes up.
SLACK = 5e-4  # A constraint that lacks less is met.
GIVE = 1e-4  # How far a constraint yields per unit of force, so that those which contradict share the miss.

# Constraint i asks that the sum over joints of gradient[i, joint] * (weights[i] . move[joint]) be at least lack[i].
PROGRAM = record(
    move=("f4", JOINTS, POINTS),
    inverse=("f4", JOINTS, POINTS, POINTS),  # Of each joint's Hessian.
    weights=("f4", ROWS, POINTS),
    gradient=("f4", ROWS, JOINTS),
    lack=("f4", ROWS),
    rows="i8",
)
_ACTIVE_SET = record(
    response=("f4", PIVOTS, JOINTS, POINTS),  # The move that a unit force on each active constraint makes.
    stiffness=("f8", PIVOTS, PIVOTS),  # The inverse of the matrix of their effects on each other.
    force=("f8", PIVOTS),
    coupling=("f8", PIVOTS),
    shift=("f8", PIVOTS),
    row=("i8", PIVOTS),
    taken=("u1", ROWS),
    size="i8",
)


@inline
def effect(joints: int, program: Record, row: int, move: Array) -> float:
    change = spread(0)
    for joint in range(joints):
        change += load(move, joint) * program.gradient[row, joint]
    return total(change * load(program.weights, row))


@inline
def push(joints: int, program: Record, active: Record, amount: float) -> None:
    """Change each active force by `amount` times its `shift`."""
    for i in range(active.size):
        active.force[i] += amount * active.shift[i]
    for joint in range(joints):
        move = load(program.move, joint)
        for i in range(active.size):
            move += load(active.response, (i, joint)) * (amount * active.shift[i])
        store(program.move, joint, move)


@inline
def rank_one(active: Record, factor: float) -> None:
    for i in range(active.size):
        for k in range(active.size):
            active.stiffness[i, k] += factor * active.shift[i] * active.shift[k]


@inline
def activate(joints: int, program: Record, active: Record, row: int, lack: float) -> None:
    """Meet one more constraint while those that are active stay met."""
    new = active.size
    for joint in range(joints):
        response, points = spread(0), bits(load(program.weights, row) > 0)
        while points:
            response += load(program.inverse, (joint, first_bit(points))) * program.weights[row, first_bit(points)]
            points &= points - 1
        store(active.response, (new, joint), response * program.gradient[row, joint])
    for i in range(new + 1):
        active.coupling[i] = effect(joints, program, row, active.response[i])
    left = active.coupling[new]
    for i in range(new):
        shift = 0.0
        for k in range(new):
            shift -= active.stiffness[i, k] * active.coupling[k]
        active.shift[i], left = shift, left + shift * active.coupling[i]
    for i in range(new + 1):
        active.stiffness[i, new] = active.stiffness[new, i] = 0.0
    active.shift[new], active.force[new], active.row[new], active.taken[row], active.size = 1.0, 0.0, row, 1, new + 1
    stiffness = 1 / (max(left, 0.0) + GIVE)
    rank_one(active, stiffness)
    push(joints, program, active, lack * stiffness)


@inline
def release(joints: int, program: Record, active: Record, gone: int) -> None:
    for i in range(active.size):
        active.shift[i] = active.stiffness[i, gone]
    push(joints, program, active, -active.force[gone] / active.shift[gone])
    rank_one(active, -1 / active.shift[gone])
    last = active.size = active.size - 1
    active.taken[active.row[gone]] = 0
    active.row[gone], active.force[gone] = active.row[last], active.force[last]
    for joint in range(joints):
        store(active.response, (gone, joint), load(active.response, (last, joint)))
    for i in range(last + 1):
        active.stiffness[i, gone] = active.stiffness[i, last]
    for i in range(last):
        active.stiffness[gone, i] = active.stiffness[last, i]


@routine
def project(joints: int, program: Record, pivots: int) -> None:
    """Change `move` as little as the Hessians allow until it meets the constraints."""
    active = local(_ACTIVE_SET)
    active.size = 0
    for row in range(program.rows):
        active.taken[row] = 0
    for _ in range(pivots):
        worst, most = -1, SLACK
        for row in range(program.rows):
            lack = program.lack[row] - effect(joints, program, row, program.move)
            if lack > most and not active.taken[row]:
                worst, most = row, lack
        if worst < 0:
            return
        activate(joints, program, active, worst, most)
        while active.size:
            weakest = 0
            for i in range(active.size):
                weakest = i if active.force[i] < active.force[weakest] else weakest
            if not active.force[weakest] < 0:
                break
            release(joints, program, active, weakest)
