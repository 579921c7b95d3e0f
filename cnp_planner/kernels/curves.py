"""Reading a timed curve: a uniform cubic B-spline."""

from cnp_planner.kernels.arguments import Matrix, Vector
from cnp_planner.kernels.compile import kernel
from cnp_planner.kernels.paths import span_cubic


@kernel
def sample_curve(points: Matrix, step: float, times: Vector, q: Matrix, qd: Matrix, qdd: Matrix) -> None:
    """Fill in the position, velocity and acceleration at rising times."""
    spans, rate, first = points.shape[1] - 3, 1 / step, 0
    for span in range(spans):
        last = first
        while last < len(times) and (times[last] < (span + 1) * step or span == spans - 1):
            last += 1
        for joint in range(len(points)):
            c0, c1, c2, c3 = span_cubic(points[joint], span)
            for i in range(first, last):
                u = times[i] * rate - span
                q[i, joint] = c0 + u * (c1 + u * (c2 + u * c3))
                qd[i, joint] = (c1 + u * (2 * c2 + 3 * u * c3)) * rate
                qdd[i, joint] = (2 * c2 + 6 * u * c3) * rate * rate
        first = last
