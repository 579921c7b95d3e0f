"""The planner benchmark's command, and its problem files."""

import json

import pytest
from generated import generate
from planners import main
from problem_file import read_problems, write_problems

BOX = {"name": "top", "type": "box", "size": [0.1, 0.1, 0], "position": [1, 0, 0], "quat_xyzw": [0, 0, 0, 1]}
PROBLEM = {
    "id": "table/1",
    "q_start": [0, -0.785, 0, -2.356, 0, 1.571, 0.785],
    "goal": {"position": [0.5, 0.1, 0.4], "quat_xyzw": [1, 0, 0, 0]},
    "obstacles": [BOX],
}


def test_generated_problems_survive_a_file_saved_on_windows(tmp_path):
    problems, path = generate(6, 0, ["clutter", "poles"], False), tmp_path / "problems.jsonl"
    write_problems(path, problems)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read_problems(path) == problems
    assert [problem.family for problem in problems] == ["clutter", "poles"] * 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json.dumps(PROBLEM)[:-9], "not one JSON object"),
        ("[]", "must be a JSON object"),
        ("[" * 100_000, "nested too deeply"),
        (json.dumps(PROBLEM | {"q_start": [0] * 6}), '"q_start" of the problem must be 7 numbers'),
        (json.dumps(PROBLEM | {"goal": {"position": [0, 0, 0]}}), 'the goal lacks "quat_xyzw"'),
        (json.dumps(PROBLEM | {"obstacles": [BOX | {"type": "cone"}]}), "obstacle 1 must be one of box, sphere"),
        (json.dumps(PROBLEM | {"obstacles": [BOX | {"size": [1, -1, 1]}]}), '"size" of obstacle 1 must be'),
        (json.dumps(PROBLEM | {"obstacles": [BOX | {"quat_xyzw": [0] * 4}]}), "unit quaternion"),
    ],
    ids=range(8),
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    path = tmp_path / "problems.jsonl"
    path.write_text(f"{json.dumps(PROBLEM)}\n\n{line}\n")
    with pytest.raises(ValueError, match=f"problems.jsonl, line 3: .*{cause}"):
        read_problems(path)


def test_both_planners_run_on_a_written_file(tmp_path, capsys):
    pytest.importorskip("roboplan")
    path, plot = tmp_path / "problems.jsonl", tmp_path / "plot.png"
    assert main(["--count", "3", "--family", "table", "--write", str(path)]) == 0
    path.write_text(path.read_text() + json.dumps(PROBLEM))
    assert main([str(path), "--peer", "--plot", str(plot)]) == 0
    output = capsys.readouterr().out
    assert all(words in output for words in ("3 of 4 problems", "Python", "Planning time of RoboPlan"))
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.jsonl"], "cannot read absent.jsonl"),
        (["--count", "0"], "--count"),
        (["a", "--held-out"], "not a file"),
    ],
)
def test_bad_arguments_give_a_message_and_no_traceback(arguments, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert cause in capsys.readouterr().err
