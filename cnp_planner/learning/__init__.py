"""Generated problems, expert motions, and the training of the proposal model."""
