"""`plan`, its goals, its result and its errors."""
