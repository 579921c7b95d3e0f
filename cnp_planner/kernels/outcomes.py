"""What checking an end can find. Where the configurations at a goal fare differently, the highest is reported."""

FOUND, UNREACHABLE, TILTED, BLOCKED, TOO_HEAVY, LINE_UNREACHABLE, LINE_BLOCKED, CANNOT_STOP, TOO_FAST = range(9)
TIMED_OUT = -1
AT_START = 16  # Added to what is found there.

# What to look for: the quickest goal configurations, any at all, or the quickest even from a start that is not free.
QUICKEST, ROAM, GOALS_ONLY = range(3)
