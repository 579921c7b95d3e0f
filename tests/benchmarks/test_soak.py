"""A small part of the soak, and of the trial of other arms."""

import re

import arms
import pytest
import soak
import trials
from cells import CELLS
from hazards import HAZARDS


@pytest.fixture(autouse=True)
def small_and_patient(monkeypatch):
    monkeypatch.setattr(trials, "ITEMS", 5_000)
    monkeypatch.setattr(soak, "TIMEOUTS", (0.1,))


@pytest.mark.parametrize("robot", soak.SHIPPED)
def test_no_hazard_or_feature_gives_an_unsafe_motion(robot):
    kinds = dict.fromkeys(soak.KINDS, 1) | dict.fromkeys(HAZARDS, 8) | dict.fromkeys(CELLS, 3)
    results = [soak.run((robot, kind, 7, size)) for kind, size in kinds.items()]
    assert [note for result in results for note in result["notes"] if "late" not in note] == []
    assert sum(result["solved"] for result in results) > 20


def test_the_soak_carries_on_from_its_file(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(soak, "SIZE", 2)
    for problems in (2, 4):
        soak.main(["--count", str(problems), "--out", str(tmp_path / "soak.jsonl")])
        assert capsys.readouterr().out.splitlines()[-1].split()[:2] == ["all", str(problems)]
    assert len((tmp_path / "soak.jsonl").read_text().splitlines()) == 2


def test_other_arms_plan_safely_from_their_urdfs(monkeypatch, capsys):
    monkeypatch.setattr(arms, "TIMEOUT", 0.2)  # Some of the pendulum's problems have no path.
    assert arms.main(["--only", "double_pendulum_continuous", "--count", "6"]) == 0
    assert re.search(r" [3-6]/6 ", capsys.readouterr().out)
