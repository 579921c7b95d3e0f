"""Headway: a point of the arm that moves at v > CRAWL keeps `task.headway` times v from every obstacle.

Each point of a body lies in one of its spheres. A sphere that has the headway for its own fastest point settles the
matter for all that it holds. So the body's exact gap need only suit the fastest of its other spheres.
"""

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.contacts import sphere_gap
from cnp_planner.kernels.lanes import WIDTH, Lanes, spread, where
from cnp_planner.kernels.memory import load, store
from cnp_planner.kernels.records import JOINTS, Record, record
from cnp_planner.kernels.spans import (
    TWISTS,
    angular_speed,
    point_speed,
    set_surge_shares,
    set_twists,
    surge,
    velocity,
)
from cnp_planner.kernels.vectors import Array, read_vec

CRAWL = 0.2  # m/s
_ROUNDING = 1 + 1e-4  # On each speed, to cover float32.

SPEEDS = record(begin=TWISTS, end=TWISTS, surge_share=("f4", JOINTS, WIDTH), rate="f8")


@inline
def fastest_in(speeds: Record, frame: int, spheres: Array, row: int, turning: Lanes) -> Lanes:
    """The greatest speed of a sphere's points at either end of each span, where its frame is `turning` at most so."""
    centre = read_vec(spheres, row)
    fastest = max(point_speed(speeds.begin, frame, centre), point_speed(speeds.end, frame, centre))
    return fastest + turning * spheres[row, 3]


@inline
def turning_and_surge(robot: Record, speeds: Record, frame: int) -> tuple[Lanes, Lanes]:
    turning = max(angular_speed(speeds.begin, frame), angular_speed(speeds.end, frame))
    return turning, surge(robot, speeds.surge_share, robot.reach[frame])


@inline
def headway_gap(task: Record, speed: Lanes) -> Lanes:
    return where(speed > CRAWL, speed * task.headway, 0)


@routine
def set_speeds(robot: Record, spans: Record, step: float, sweep: Record, speeds: Record) -> None:
    """For spans of `step` seconds, whose frames the sweep has."""
    speeds.rate = _ROUNDING / step
    for joint in range(robot.joints):
        store(speeds.begin.qd, joint, velocity(spans, joint, spread(0)))
        store(speeds.end.qd, joint, velocity(spans, joint, spread(1)))
    set_twists(robot, sweep.begin, speeds.begin)
    set_twists(robot, sweep.end, speeds.end)
    set_surge_shares(robot, spans, speeds.surge_share)


@inline
def look_ahead(robot: Record, task: Record, speeds: Record, sweep: Record) -> None:
    """Widen the sweep's scan to the headway of each body."""
    for body in range(robot.first_shell):
        turning, extra = turning_and_surge(robot, speeds, robot.frame[body])
        speed = (fastest_in(speeds, robot.frame[body], robot.bound, body, turning) + extra) * speeds.rate
        store(sweep.horizon, body, max(load(sweep.horizon, body), headway_gap(task, speed)))


@routine
def speed_in_doubt(robot: Record, task: Record, sweep: Record, speeds: Record) -> Lanes:
    """In m/s, the most for the contact's spheres that may lack their headway; or 0 if none may."""
    frame = robot.frame[sweep.body]
    turning, extra = turning_and_surge(robot, speeds, frame)
    fastest = spread(0)
    for sphere in range(robot.first_sphere[sweep.body], robot.first_sphere[sweep.body + 1]):
        speed = (fastest_in(speeds, frame, robot.sphere, sphere, turning) + extra) * speeds.rate
        lacks = (speed > CRAWL) & (sphere_gap(robot, sweep, sphere) < speed * task.headway)
        fastest = max(fastest, where(lacks, speed, 0))
    return fastest


@inline
def slowdown(task: Record, speed: Lanes, gap: Lanes) -> Lanes:
    """How many times longer a motion must take, for points that now have this speed to have headway at this gap."""
    return speed / max(gap / task.headway, CRAWL)
