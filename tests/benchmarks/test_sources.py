"""The sweep of sources: that its controls are fair, its measures right, and its command resumable."""

import csv
import os

import numpy as np
import pytest
import sources
import torch
from scipy import stats
from sweep import jobs, settings
from sweep.intervals import interval, select
from sweep.measures import diversity
from sweep.studies import CNP, EVALUATIONS, MAIN, STEPS, STUDIES, WIDE, Size
from sweep.trainer import parameters, widened

from cnp_planner.kernels.optimise.polygons import PROGRESS
from cnp_planner.learning import expert, shards
from cnp_planner.learning.networks import Field, Moments
from cnp_planner.planning.model import feature_count

TINY = Size(scale=0.005, problems=6, seeds=1)


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    out, threads = tmp_path_factory.mktemp("sources"), torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "LAYOUTS", 12)
        patch.setattr(jobs, "PLANNER_EVALUATIONS", (2,))
        patch.setattr("sweep.trainer.BATCH", 64)
        rows = jobs.finish(jobs.begin(out / "work", STUDIES, TINY), map)
    torch.set_num_threads(threads)
    return out, rows


def test_every_arm_is_measured_and_only_the_papers_setting_can_miss_the_goal(swept):
    for study in STUDIES:
        for arm in study.arms:
            rows = select(swept[1], setting=study.setting, study=study.name, arm=arm.name)
            assert tuple(row["evaluations"] for row in rows) == EVALUATIONS
            assert all((row["goal_mm"] > 0) == (study.setting == "paper") for row in rows)
    assert select(swept[1], arm=CNP.name, evaluations=2)[0]["plan_solved_percent"] > 0


def test_the_command_runs_only_the_missing_job_and_refuses_other_settings(swept, monkeypatch, capsys):
    out, rows = swept
    monkeypatch.setattr(sources, "QUICK", TINY)
    for name in sources.ONE_THREAD:
        monkeypatch.setenv(name, os.environ.get(name, ""))  # So that it is put back.
    (out / "work/results/unseen-blind-field-0.json").unlink()
    assert sources.main(["--quick", "--out", str(out)]) == 0
    assert capsys.readouterr().err.count("CPU-seconds") == 1
    assert len(list(csv.DictReader((out / "sources.csv").read_text().splitlines()))) == len(rows)
    assert {"summary.md", "gains.png", "paper.png", "unseen.png"} <= {path.name for path in out.iterdir()}
    with pytest.raises(SystemExit):
        sources.main(["--out", str(out)])
    assert "holds a sweep with" in capsys.readouterr().err


@pytest.mark.parametrize("study", [study for study in STUDIES if WIDE in study.arms], ids=lambda study: study.name)
def test_the_controls_have_the_steps_and_the_parameters_of_cnp_flow(study):
    assert all(sum(arm.steps(STEPS)) == STEPS for arm in study.arms)
    features = 19 if study.setting == "paper" else feature_count(settings.setting_named("unseen").probes)
    wide = widened(study.design, features)
    both = parameters(Field(study.design, features), Moments(study.design, features))
    assert wide.field_sees_scene
    assert both <= parameters(Field(wide, features)) < 1.06 * both


def test_in_the_papers_setting_an_experts_path_is_free_and_reaches_the_goal():
    paper, free = settings.setting_named("paper"), []
    for problem in settings.held_out(paper, 0, 15):
        if solution := expert.solve(problem, 0, paper.cell.robot, 0):
            line = np.outer(problem.goals[0] - problem.request.start, PROGRESS)
            verdict = paper.judge(problem, line + solution.detour, 0)
            assert verdict.metres < 1e-3 and verdict.radians < 1e-2
            assert not paper.judge(problem, line, 0).curve
            free.append(verdict.curve is not None)
    assert np.mean(free) > 0.7


def test_a_paired_interval_is_that_of_the_paired_t_test():
    scores = {MAIN.arms[0].name: [20.0, 31.0, 25.0], CNP.name: [22.0, 34.0, 26.5]}
    rows = [{"arm": arm, "seed": i, "evaluations": 1, "x": x} for arm in scores for i, x in enumerate(scores[arm])]
    mean, margin = interval(select(rows, arm=CNP.name)[::-1], "x", rows)
    expected = stats.ttest_rel(*reversed(scores.values())).confidence_interval()
    assert (mean - margin, mean + margin) == pytest.approx(tuple(expected))


def test_diversity_compares_only_proposals_for_one_goal():
    samples = np.array([0.0, 10.0, 1.0, 13.0]).reshape(1, 4, 1, 1) * np.ones((7, 16))
    assert diversity(samples, np.array([[0, 1, 0, 1]])) == pytest.approx(2.0)
