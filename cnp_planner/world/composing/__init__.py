"""Making a robot from others, with no new import. Each function takes an `Assembly` and gives a new one."""
