"""The numba code. A folder is a stage, and `stages` has the functions by which Python runs them.

    ik        Goal       -> Ends         free configurations at the start and the goals
    search    Ends       -> Route        a polyline between them, where no proposal will do
    optimise  detours    -> Path         a short, clear B-spline in joint space
    timing    Path       -> Curve        that path as a B-spline in time, within the limits
    certify   Curve      -> Certificate  the proof that it is free, and the margins that it keeps

They stand on `collision`, `kinematics` and `simd`. What they read is in `robot`, `scene` and `task`, and what they hand
each other is in `values`.
"""
