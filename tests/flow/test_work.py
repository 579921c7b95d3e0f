"""The work folder and the budgeted trainer, which the planner's model and the video model share."""

import json

import pytest

from cnp_planner import flow
from cnp_planner.flow.trainer import Recipe, Trainer
from cnp_planner.flow.work import STAGES, Budget, WorkFolder

RECIPE = Recipe((0.2, 0.15, 0.7), learning_rate=1e-2, weight_decay=0)


@pytest.mark.parametrize(("steps", "stages"), [(3, [1, 1, 1]), (4, [1, 1, 2]), (21, [4, 3, 14])])
def test_the_stages_share_exactly_the_steps_of_the_budget(make_models, line_data, tmp_path, steps, stages):
    field, predictor = make_models(width=8)
    work = WorkFolder(tmp_path / "model", Budget.of(None, steps), 0)
    Trainer(field, line_data, work, RECIPE, 8).train(predictor, lambda *_: (line_data, flow.reverse(field, line_data)))
    assert [work.state.done[stage] for stage in STAGES] == stages


@pytest.mark.parametrize(
    ("minutes", "steps", "message"),
    [(1, 100, "not both"), (0, None, "minutes must be"), (None, 2, "at least 3"), (None, 10.5, "steps must be")],
)
def test_a_bad_budget_is_refused(minutes, steps, message):
    with pytest.raises(ValueError, match=message):
        Budget.of(minutes, steps)


def test_a_folder_that_the_first_release_began_carries_on_with_the_same_settings(tmp_path):
    saved = {"format": 1, "size": 64, "minutes": 10.0, "seed": 0, "spent": 100.0, "gathered": True, "report": None}
    saved |= {"plan": {"pretrain": [2010, 24]}, "done": {}}
    (tmp_path / "model.training").mkdir()
    (tmp_path / "model.training/run.json").write_text(json.dumps(saved))
    work = WorkFolder(tmp_path / "model", Budget.of(None, None), 0, size=64)
    assert work.state.gathered and work.state.plan == {"pretrain": (2010, 24)} and work.seconds_left() <= 500
    with pytest.raises(ValueError, match="other minutes and steps and size"):
        WorkFolder(tmp_path / "model", Budget.of(None, 100), 0, size=32)


def test_a_kill_after_the_model_has_moved_does_not_train_again(tmp_path, monkeypatch):
    def interrupt(path):
        raise KeyboardInterrupt

    arguments = tmp_path / "model", Budget.of(1, None), 0
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("shutil.rmtree", interrupt)
        WorkFolder(*arguments).finish(lambda: {"score": 1})
    assert WorkFolder(*arguments).finish(pytest.fail) == {"score": 1}
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["model", "report.json"]
