"""Replan in mid-motion as a ball is lowered into a moving Panda's way, with motors following it in pybullet."""

from functools import partial
from itertools import count

import numpy as np
from staging import GREY, RED, box, draw, parser_with_out, report_contacts, save_animation, staged

import cnp_planner as cnp
from cnp_planner import sim

START = (-1.2, 0.2, 0.0, -1.9, 0.0, 2.1, 0.785)
GOAL = cnp.Pose((0.2, 0.55, 0.3), rpy=np.radians((180, 0, 70)))
TABLE = cnp.Scene([box("table", (1.0, 1.4, 0.02), (0.3, 0.0, -0.01))])
RADIUS, MARGIN, DESCENT = 0.08, 0.02, 0.3  # Metres, and metres a second.
WATCHED, AVOIDED = 0.4, 2.5  # Seconds of the ball's way. Avoiding more than is watched makes a new plan last.
STEP, STEPS_PER_LOOK = 0.001, 100
VIEWS = [sim.Camera(eye=(2.2, 0.5, 1.1), target=(0.3, 0.0, 0.42), width=540, height=450, fov_degrees=32)]


def ball_at(t: float) -> cnp.Pose:
    return cnp.Pose((0.58, 0.1, max(0.9 - DESCENT * t, RADIUS)))


def forecast(t: float, seconds: float) -> cnp.Scene:
    """The table, and the space that the ball sweeps in the next `seconds`."""
    top, bottom = ball_at(t).position, ball_at(t + seconds).position
    return TABLE.add(cnp.Capsule(RADIUS + MARGIN, top[2] - bottom[2], pose=cnp.Pose((top + bottom) / 2)))


def main() -> None:
    out = parser_with_out(__doc__).parse_args().out
    plan = partial(cnp.plan, goal_pose=GOAL, speed=0.4, timeout=30)
    trajectory, began = plan(START, scene=forecast(0.0, 0.0)), 0.0
    truth = TABLE.add(cnp.Sphere(RADIUS, pose=ball_at(0.0), name="ball"))
    frames, contacts, error = [], [], 0.0
    with staged(trajectory, truth, {"table": GREY, "ball": RED}) as simulator:
        simulator.place(START, trajectory.fingers)
        for step in count():
            t = step * STEP
            state = trajectory.at(t - began)
            if step % STEPS_PER_LOOK == 0:
                frames.append(draw(simulator, VIEWS))
                if t - began >= trajectory.duration:
                    break
                if not trajectory.is_free(forecast(t, WATCHED), after=t - began):
                    trajectory, began = plan(state.q, qd0=state.qd, scene=forecast(t, AVOIDED)), t
                    print(f"Replanned       {t:.1f} s in, with a joint at {abs(state.qd).max():.2f} rad/s")
            error = max(error, abs(simulator.state()[0] - state.q).max())
            simulator.move("ball", ball_at(t))
            simulator.step(state.q, trajectory.at(t - began + STEP / 2).qd)
            contacts += [contact[:2] for contact in simulator.touching()]
        miss = np.linalg.norm(simulator.tool_pose().position - GOAL.position)
    print(f"Duration        {began + trajectory.duration:.3f} s")
    report_contacts(contacts)
    print(f"Tracking error  {1000 * error:.2g} mrad")
    print(f"Final error     {1000 * miss:.2g} mm")
    save_animation(frames, round(1000 * STEP * STEPS_PER_LOOK), out / "replan.gif")


if __name__ == "__main__":
    main()
