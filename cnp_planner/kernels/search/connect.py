"""RRT-Connect from the start to any of the goals, with every edge proved free.

Each try grows one tree a stride towards a random configuration, and then the other all the way towards the new node.
"""

import math
from typing import NamedTuple

from cnp_planner.kernels.certify.proof import free_sixteenths, is_free
from cnp_planner.kernels.certify.tools import tool_at
from cnp_planner.kernels.ik.solver import Solver, draw_back, hold_tools, ik_step, start_from
from cnp_planner.kernels.kinematics.joints import any_position, couple, within_limits
from cnp_planner.kernels.robot import JOINTS, Robot
from cnp_planner.kernels.scene import World
from cnp_planner.kernels.search.trees import NO_NODE, NODES, Tree, add_node, nearest_node, read_node, trace
from cnp_planner.kernels.simd.compile import inline, routine, spliced
from cnp_planner.kernels.simd.lanes import WIDTH, ramp, where
from cnp_planner.kernels.simd.memory import load, local, store
from cnp_planner.kernels.simd.random import Random, uniform
from cnp_planner.kernels.simd.records import Array, Record, array, doubles
from cnp_planner.kernels.simd.vectors import store_vec
from cnp_planner.kernels.task import Task
from cnp_planner.kernels.values import GOAL_ENDS, End, Ends, Log, Move, Route

RETREATS = 0.05, 0.08, 0.1, 0.12  # Metres, one after another.
SHRINK, LEAST_STRIDE = 0.8, 0.15  # Of the stride from a node, each time that it fails to grow.
SHORT_OF_OBSTACLE = 0.6  # The share of a blocked edge's free part that is kept, to leave the new node room to grow.
UPRIGHT_STRIDE, UPRIGHT_LEGS = 3.0, 8  # Radians per square root of the tilt allowed, and the most at a time.
SMALLER_TREE_SHARE, NEARBY_SHARE = 0.9, 0.75  # Of the tries.
OUTWARD, INWARD = 0, 1  # The trees from the start, and from the goals.
ALL_TOOLS = -1


class Search(Record):
    """It carries on from call to call, and begins afresh when the first tree has no nodes."""

    tree: list[Tree] = array(Tree, 2)
    route: Route


class _Problem(NamedTuple):
    task: Task
    ends: Ends
    log: Log


class _Edge(Record):
    a: Array = doubles(JOINTS)
    b: Array = doubles(JOINTS)
    aim: Array = doubles(JOINTS)


class _Tips(Record):
    node: Array = array(int, GOAL_ENDS)


@spliced
def move_to(problem: _Problem, goal: int) -> Move:
    return Move(problem.task, problem.ends.start, problem.ends.goal[goal], problem.log)


@inline
def back_out(world: World, problem: _Problem, tree: Tree) -> None:
    """Grow each root by drawing the tools straight back, which is how most grasps are left."""
    robot, roots = world.robot, tree.nodes
    solver, edge, tips = local(Solver), local(_Edge), local(_Tips).node
    for joint in range(robot.joints):
        store(solver.poses.q, joint, where(ramp() < roots, load(tree.q, joint), tree.q[joint, 0]))
    hold_tools(robot, ALL_TOOLS, solver)
    for root in range(roots):
        tips[root] = root
    for back in RETREATS:
        draw_back(robot, back, solver)
        for _ in range(3):
            ik_step(robot, solver, problem.ends.start.path_q, False)
        for root in range(roots):
            if tips[root] == NO_NODE:
                continue
            read_node(robot, tree, tips[root], edge.a)
            for joint in range(robot.joints):
                edge.b[joint] = solver.poses.q[joint, root]
            is_clear = is_free(world, move_to(problem, root), edge.a, edge.b)
            tips[root] = add_node(robot, edge.b, tips[root], tree) if is_clear else NO_NODE


@routine
def plant(world: World, problem: _Problem, search: Search) -> None:
    ends = problem.ends
    search.tree[OUTWARD].nodes = search.tree[INWARD].nodes = 0
    add_node(world.robot, ends.start.path_q, NO_NODE, search.tree[OUTWARD])
    for goal in range(ends.goals):
        add_node(world.robot, ends.goal[goal].path_q, NO_NODE, search.tree[INWARD])
    for side in (OUTWARD, INWARD):
        back_out(world, problem, search.tree[side])


@routine
def set_upright(robot: Robot, start: End, q: Array) -> None:
    """Turn the tools' axes upright with as little motion as will do."""
    solver = local(Solver)
    start_from(robot, q, ALL_TOOLS, solver)
    for tool in range(robot.tools):
        target = solver.target[tool]
        store_vec(target.frame, 6, tool_at(robot, start, tool).z)
        store(target.position, 0, 0)
        store(target.spin, 0, 0)
    for _ in range(2):
        ik_step(robot, solver, start.path_q, False)
    for joint in range(robot.joints):
        q[joint] = solver.poses.q[joint, 0]


@inline
def interpolate(robot: Robot, a: Array, b: Array, share: float, q: Array) -> None:
    for joint in range(robot.joints):
        q[joint] = a[joint] + (b[joint] - a[joint]) * share


@inline
def distance(robot: Robot, a: Array, b: Array) -> float:
    squares = 0.0
    for joint in range(robot.joints):
        squares += (a[joint] - b[joint]) ** 2
    return math.sqrt(squares)


@routine
def grow(world: World, problem: _Problem, search: Search, side: int, goal: int, all_the_way: bool, edge: _Edge) -> int:
    """Grow a tree from its nearest node towards `edge.aim`, by one stride or all the way. `goal` is the likeliest.

    Returns the new node, which is left in `edge.b`, or NO_NODE. Going all the way, it returns one only at the aim.
    """
    robot, task, tree = world.robot, problem.task, search.tree[side]
    node, apart = nearest_node(robot, tree, edge.aim)
    move = move_to(problem, tree.root[node] if side == INWARD else goal)
    # The tilt along a straight joint move grows with the square of its length, so upright trees grow in short legs.
    is_upright, leg = task.tilt < math.inf, UPRIGHT_STRIDE * math.sqrt(task.tilt)
    for _ in range(UPRIGHT_LEGS):
        stride = leg if all_the_way else min(tree.stride[node], leg)
        share = min(stride / (apart + 1e-9), 1.0)
        read_node(robot, tree, node, edge.a)
        interpolate(robot, edge.a, edge.aim, share, edge.b)
        if is_upright and (share < 1 or not all_the_way):
            set_upright(robot, move.start, edge.b[:])
        free = free_sixteenths(world, move, edge.a[:], edge.b[:], 2) / WIDTH
        if free == 0:
            if not all_the_way:
                tree.stride[node] = max(tree.stride[node] * SHRINK, LEAST_STRIDE)
            break
        if free < 1:
            interpolate(robot, edge.a, edge.b, SHORT_OF_OBSTACLE * free, edge.b)
        node = add_node(robot, edge.b, node, tree)
        if not all_the_way or (free == 1 and share == 1):
            return node
        left = distance(robot, edge.b, edge.aim)
        if free < 1 or left > apart - 0.2 * leg or tree.nodes == NODES:
            break
        apart = left
    return NO_NODE


@inline
def draw_aim(robot: Robot, start: End, tree: Tree, random: Random, aim: Array) -> None:
    """In a tight place few distant points can be steered towards, so most are around a node, and a recent one."""
    around = int(uniform(random) ** 0.4 * tree.nodes) if uniform(random) < NEARBY_SHARE else NO_NODE
    for joint in range(robot.joints):
        if around == NO_NODE:
            q = any_position(robot, joint, start.path_q[joint], random)
        else:
            q = tree.q[joint, around] + (uniform(random) - 0.5) * tree.stride[around] * 4
        aim[joint] = within_limits(robot, joint, q)
    couple(robot, aim)


@inline
def shortcut(world: World, move: Move, route: Route) -> None:
    """From each corner that stays, go straight to the last one that can be reached so."""
    corner, kept, at = route.corner, 0, 0
    while at < route.corners - 1:
        to = route.corners - 1
        while to > at + 1 and not is_free(world, move, corner[kept], corner[to]):
            to -= 1
        kept += 1
        at = to
        for joint in range(world.robot.joints):
            corner[kept, joint] = corner[to, joint]
    route.corners = kept + 1


@inline
def connect(world: World, task: Task, ends: Ends, tries: int, random: Random, log: Log, search: Search) -> bool:
    """Carry on the search for some tries. True if its route is set, after which the next call starts afresh."""
    robot, problem, edge = world.robot, _Problem(task, ends, log), local(_Edge)
    outward, inward = search.tree[OUTWARD], search.tree[INWARD]
    for _ in range(tries):
        if outward.nodes == 0 or max(outward.nodes, inward.nodes) == NODES:
            plant(world, problem, search)
        smaller, larger = (INWARD, OUTWARD) if inward.nodes < outward.nodes + ends.goals else (OUTWARD, INWARD)
        side, other_side = (smaller, larger) if uniform(random) < SMALLER_TREE_SHARE else (larger, smaller)
        draw_aim(robot, ends.start, search.tree[side], random, edge.aim)
        node = grow(world, problem, search, side, 0, False, edge)
        if node == NO_NODE:
            continue
        for joint in range(robot.joints):
            edge.aim[joint] = edge.b[joint]
        other = grow(world, problem, search, other_side, search.tree[side].root[node], True, edge)
        out_node, in_node = (node, other) if side == OUTWARD else (other, node)
        if other != NO_NODE and trace(robot, ends, outward, out_node, inward, in_node, search.route):
            shortcut(world, move_to(problem, search.route.goal), search.route)
            outward.nodes = 0
            return True
    return False
