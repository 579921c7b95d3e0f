"""Inverse kinematics, and checking the ends of a motion: from a start and some `Goal`s to `Ends`.

solver       damped least squares, from sixteen seeds at once, for all tools together
candidates   many solutions, each priced by how soon the arm could be there
branches     which of them are on the start's shoulder, elbow and wrist branch
goals        the few cheapest that are free and differ
ends         whether one configuration can be a start or a goal, and what it is close to
lines        the straight approach or retreat at an end
"""
