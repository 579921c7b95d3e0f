"""The files that `cnp-planner plan` writes, and what it prints."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cnp_planner.commands._failures import CannotWrite
from cnp_planner.files import is_stdout, is_stream

if TYPE_CHECKING:
    from cnp_planner.planning.trajectory import Trajectory

_ENDINGS = {"--out": (".json", ".csv"), "--plot": (".png", ".svg", ".pdf")}


class Outputs(NamedTuple):
    """The options of those names. A pipe or a device needs no ending, and then gets CSV only with `dt`."""

    out: str | None = None
    plot: str | None = None
    dt: float | None = None
    as_json: bool = False

    @property
    def paths(self) -> list[str]:
        return [path for path in (self.out, self.plot) if path]

    def check_names(self) -> None:
        for (option, endings), path in zip(_ENDINGS.items(), (self.out, self.plot), strict=True):
            if path is not None and not path.lower().endswith(endings) and (Path(path).suffix or not is_stream(path)):
                raise ValueError(f"the name after {option} must end in {' or '.join(endings)}, got {path!r}")
        if self.dt is not None and (self.out is None or self.out.lower().endswith(".json")):
            raise ValueError("--dt is for an --out that ends in .csv: a .json holds the curve itself, and not samples")
        if sum(map(is_stdout, self.paths)) + self.as_json > 1:
            raise ValueError("only one of --out, --plot and --json can go to standard output")

    def check_spared(self, inputs: list[Path]) -> None:
        files = [path for path in map(os.path.expanduser, inputs) if os.path.exists(path)]
        for output in self.paths:
            target = os.path.realpath(os.path.expanduser(output))
            if os.path.isfile(target) and any(os.path.samefile(path, target) for path in files):
                raise ValueError(f"{output} is one of the inputs, and would be overwritten: choose another name")

    def write(self, trajectory: Trajectory) -> None:
        """The trajectory is written last, so that no failure leaves a new one behind."""
        with _writing():
            if self.plot:
                trajectory.plot(self.plot)
            if self.out and self.dt is None:
                trajectory.save(self.out)
            elif self.out and self.dt is not None:
                trajectory.to_csv(self.out, self.dt)

    def report(self, trajectory: Trajectory, seconds: float) -> None:
        line = self._result(trajectory, seconds) if self.as_json else self._summary(trajectory)
        print(line, file=sys.stderr if any(map(is_stdout, self.paths)) else sys.stdout)

    def _result(self, trajectory: Trajectory, seconds: float) -> str:
        result = {
            "ok": True,
            "robot": trajectory.robot.name,
            "joint_names": trajectory.joint_names,
            "end": trajectory.control_points[:, -1].tolist(),
            "duration": trajectory.duration,
            "origin": trajectory.origin,
            "goal_index": trajectory.goal_index,
            "planning_time": seconds,
            "out": self.out,
            "plot": self.plot,
        }
        return json.dumps(result)

    def _summary(self, trajectory: Trajectory) -> str:
        motion = f"a motion of {trajectory.duration:.3f} s for {trajectory.robot.name} ({trajectory.origin})"
        done = f"Wrote {' and '.join(map(repr, self.paths))}." if self.paths else "Give --out to write it."
        return f"Proved {motion}. {done}"


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CannotWrite(f"cannot write {error.filename}: {error.strerror}") from None
