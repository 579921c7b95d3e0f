"""Time parameterisation: from a `Path` to a `Curve` that keeps to the robot's limits.

profile    the quickest speed along the path, by a backward and a forward pass (TOPP by reachability)
sampling   that motion at equal steps of time, as the control points of a B-spline, eased until it is within limits
limits     the least step of time at which such a spline is within every limit, which is what is relied on
"""
