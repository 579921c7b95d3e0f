"""Where a robot's frames are, how fast they move and what torque that takes, for sixteen configurations at once.

In: a `Robot`, and joint positions or the spans of a spline. Out: frames, Jacobians, twists, torques, and bounds on how
far and how fast any point can move within a span. Each walks the tree of joints once, from parents to children.
"""
