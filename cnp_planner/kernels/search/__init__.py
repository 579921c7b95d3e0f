"""Sampling-based search, for where no guess can be optimised: from `Ends` to a `Route` whose legs are proved free.

trees     the two trees of configurations, and the route through them
connect   RRT-Connect, which grows them towards each other
"""
