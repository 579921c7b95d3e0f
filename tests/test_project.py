import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")))
}
RUN_ELSEWHERE = {  # Beside the files or stand-ins that they need, and with checks of their results.
    "docs/command.md": "test_plan_command.py",
    "docs/flow.md": "flow/test_standalone.py",
    "docs/gymnasium.md": "sim/test_environment.py",
    "docs/simulation.md": "sim/test_evaluation.py",
    "docs/trajectories.md": "planning/test_trajectory_out.py",
    "docs/video.md": "video/test_command.py",
}
MAY_IMPORT = {
    "flow": {"formats"},
    "kernels": set(),
    "world": {"kernels", "formats"},
    "planning": {"world", "kernels", "formats"},
    "formats": {"world", "planning"},
    "sim": {"world", "planning", "learning"},
    "viewer": {"world", "planning", "formats"},
    "video": {"flow", "formats"},
    "commands": {"world", "planning", "formats", "learning", "viewer", "video"},
    "learning": {"world", "kernels", "planning", "formats", "flow"},
}
MODULES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for file in (ROOT / "cnp_planner").rglob("*.py")
}
SAVE_AND_LOAD = {  # A value's own `save` or `load` calls the file that reads it, and so has to make one.
    ("cnp_planner.world.scene", "cnp_planner.formats.scene_file"),
    ("cnp_planner.world.robot", "cnp_planner.world.composing.saving"),
    ("cnp_planner.planning.trajectory", "cnp_planner.formats.trajectory_file"),
}


def imports_of(module):
    """The package's files that it names, at its top or within a function."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            children = (f"{node.module}.{alias.name}" for alias in node.names)
            names.update(child if child in MODULES else node.module for child in children)
    return {name for name in names if name in MODULES and name != module}


def folder_of(module):
    return [*module.split("."), None][1]


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_run_one_way(folder):
    imported = {folder_of(name) for module in MODULES if folder_of(module) == folder for name in imports_of(module)}
    assert imported & MAY_IMPORT.keys() <= MAY_IMPORT[folder] | {folder}


def test_no_files_import_each_other_in_a_cycle():
    graph = {module: {name for name in imports_of(module) if (module, name) not in SAVE_AND_LOAD} for module in MODULES}
    assert set(TopologicalSorter(graph).static_order()) == MODULES.keys()


def examples(page):
    return re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page) and page not in RUN_ELSEWHERE])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(examples(page)), {})


@pytest.mark.parametrize("page", RUN_ELSEWHERE)
def test_the_other_examples_have_a_test_of_their_own(page):
    source = (ROOT / "tests" / RUN_ELSEWHERE[page]).read_text(encoding="utf-8")
    assert examples(page) and f'{Path(page).name}"' in source and "exec(" in source


def test_no_example_hides_under_another_fence():
    openings = {fence for text in PAGES.values() for fence in re.findall(r"^ *```.*", text, re.MULTILINE)[::2]}
    assert openings <= {f"```{kind}" for kind in ("python", "sh", "json", "yaml", "csv", "text")}


def links(page):
    """The file and the anchor of each link that stays within the project."""
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page])
    return [((ROOT / page).parent / file if file else ROOT / page, anchor) for file, anchor in found]


def anchors(file):
    prose = re.sub(r"```.*?```", "", file.read_text(encoding="utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_no_link_is_dead(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file.name, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


def test_the_readme_lists_every_page():
    assert {ROOT / page for page in PAGES} - {file for file, _ in links("README.md")} == {ROOT / "README.md"}
