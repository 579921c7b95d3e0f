"""Trajectory optimisation: from detours, which are guesses at the way between two ends, to a `Path` that is certified.

refine        sequential quadratic programming (SQP), spent on whichever guess looks best
polygons      a guess as the sixteen control points of a B-spline, and as a whole path with its lines
cost          the duration and smoothness that SQP lowers, and Newton's step on them
constraints   the spheres' gaps, the tilt and the joint limits, linearised
qp            the quadratic programme of one step
features      what the proposal model is told, to make its guesses
"""
