"""Telling the user which optional part of the package to install."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap imports, so that a missing library's error names the extra that provides it."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'This needs cnp_planner\'s "{extra}" extra: in a clone of the project, run pip install ".[{extra}]"'
        raise ModuleNotFoundError(f"{error}. {advice}", name=error.name) from None
