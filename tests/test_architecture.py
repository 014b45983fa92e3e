"""Imports go one way, front ends write only through the API, and each extension has one place."""

import ast
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import curator_tui
from tests.call_graph import CallGraph
from tests.support import Repo

PACKAGE = Path(curator_tui.__file__).parent
FRONT_ENDS = ("cli", "tui", "serve")
LAYERS = (
    *("errors", "executables file_names", "clipboard files git progress", "model", "text", "store"),
    *("instructions", "review"),
    *(
        "checks",
        "sources",
        "recall",
        "guards",
        "audit",
        "brief",
        "inbox",
        "harvest",
        "overview",
        "upkeep",
        "api",
        "demo",
        "serve",
        "tui",
        "cli",
    ),
    "__main__ __init__",
)
HEAVY = {"textual", "rich", "tinydb", "markdown_it", "mcp", "yaml", "numpy"}


def imported_by(folder):
    return {
        name
        for path in (folder.rglob("*.py") if folder.is_dir() else [folder])
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, (ast.Import, ast.ImportFrom))
        for name in ([node.module] if isinstance(node, ast.ImportFrom) else [node.names[0].name])
    }


PARTS = {p.stem: p for p in PACKAGE.iterdir() if p.suffix == ".py" or (p / "__init__.py").exists()}


def test_the_core_imports_no_front_end():
    banned = {"click", "rich", "textual", "mcp"}
    for name in PARTS.keys() - set(FRONT_ENDS):
        assert not banned & {module.split(".")[0] for module in imported_by(PARTS[name])}, name


def test_each_layer_imports_only_those_below_it():
    height = {name: at for at, layer in enumerate(LAYERS) for name in layer.split()}
    assert height.keys() >= PARTS.keys()
    for name, part in PARTS.items():
        ours = {m.split(".")[1] for m in imported_by(part) if m.startswith("curator_tui.")}
        assert [other for other in ours - {name} if height[other] >= height[name]] == [], name


NEW_IN_THE_CORE = """
from curator_tui.review import verdicts
def _share_none(workspace): verdicts.share(workspace, [])
def tidy(workspace): _share_none(workspace)
def look(workspace): return workspace.get("a")
"""
HANDLER = """
from curator_tui.api import Curator
def handler(curator: Curator) -> None:
    {}
"""
WAYS_ROUND = {
    "import": "from curator_tui.review.verdicts import approve",
    "renamed": "from curator_tui.inbox.fixes import keep_one as keep",
    "through_a_module": "from curator_tui.review import verdicts; act = verdicts.retire",
    "file": "from curator_tui.files import rewrite_files",
    "workspace": "curator.workspace.change('project', 'edit')",
    "store": "store = curator.workspace.project; store.change",
    "setting": "settings = curator.workspace.personal.config; settings.set",
    "result_of_the_api": "curator.sources.read_transcripts().finish()",
    "index": "from curator_tui import git; git.stage(curator.root, [])",
    "git": "from curator_tui import git; git.run(curator.root, 'add', '.')",
    "path": "(curator.root / 'AGENTS.md').write_text('')",
    "deletion": "import shutil; shutil.rmtree(curator.root)",
    "new_function": "from curator_tui.review.new import tidy",
}
ALLOWED = "from curator_tui.review.new import look; curator.approve(curator.workspace.get('a'))"
# What could write without the core. A front end has no need of these, even to read.
RAW_WRITE = re.compile(
    r"pathlib\..*\.(write_\w+|open|touch|unlink|mkdir|rmdir|rename|replace|chmod|\w+link_to)"
    r"|os\.(remove|unlink|rename|replace|mkdir|makedirs|rmdir|symlink)|builtins\.open"
    r"|shutil\.(copy\w*|move|rmtree)|curator_tui\.git\.(start|output|run|text|paths)"
)


def part_of(module):
    return module.removeprefix("curator_tui.").split(".")[0]


def test_the_front_ends_write_only_through_curator():
    """The sample handlers are checked along with the package, to show that each would be caught."""
    handlers = WAYS_ROUND | {"allowed": ALLOWED}
    samples = {f"sample_{name}": HANDLER.format(line) for name, line in handlers.items()}
    graph = CallGraph(PACKAGE, samples | {"curator_tui.review.new": NEW_IN_THE_CORE})
    core = " ".join(LAYERS[: LAYERS.index("api")]).split()
    writers = graph.writers(module for module in graph.modules if part_of(module) in core)
    writes = {}
    for module in graph.modules:
        names = graph.uses(module)
        if found := {name for name in names if name in writers or RAW_WRITE.fullmatch(name)}:
            writes[module] = found
    assert samples.keys() & writes.keys() == {f"sample_{name}" for name in WAYS_ROUND}
    by_front_ends = {name: found for name, found in writes.items() if part_of(name) in FRONT_ENDS}
    # The one exception is the temporary file that is handed to $EDITOR.
    assert by_front_ends == {"curator_tui.tui.dialogs.form": {"pathlib.Path.write_text"}}


def starts_git(source):
    """Whether a module can start programs and has a string that names git as one."""
    words = {
        node.value.partition(" ")[0]
        for parent in ast.walk(ast.parse(source))
        if isinstance(parent, (ast.Call, ast.List, ast.Tuple, ast.Assign, ast.JoinedStr))
        for node in ast.iter_child_nodes(parent)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    starters = r"subprocess|find_executable|os\.(?:system|popen|exec|spawn|posix_spawn)"
    return bool(re.search(starters, source) and words & {"git", "git.exe"})


def test_git_is_run_in_one_place():
    assert starts_git("import subprocess; subprocess.run(['git', 'log'])")
    assert starts_git("import os; os.system(f'git show {name}')")
    sources = {path: path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    assert [path for path, source in sources.items() if starts_git(source)] == [PACKAGE / "git.py"]


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize(
    "command", [["note", "done", "x"], ["remember", "x"], ["search", "first", "--json"]], ids=str
)
def test_hot_commands_import_nothing_heavy(repo, command):
    repo.ok("remember", "First")
    run = [sys.executable, "-X", "importtime", "-m", "curator_tui", *command]
    done = subprocess.run(run, cwd=repo.root, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlite3" in loaded
    assert not loaded & HEAVY


@pytest.fixture
def fork(tmp_path, monkeypatch):
    """A copy of the package to extend, which commands in a process of their own then run."""
    shutil.copytree(PACKAGE, tmp_path / "fork/curator_tui")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "fork"))
    return Repo(tmp_path / "fork/curator_tui")


def test_a_new_lane_is_one_declaration(repo, fork):
    term = 'class Term(Entry):\n    area = Field("area", LINE, "Of.")\n'
    term += 'TERM = Lane("term", "Glossary", "define", "A term.", Term)'
    fork.replace("model/lanes.py", "\nLANES = ", f"\n{term}\nLANES = ")
    entry = repo.spawn("define", "A berth is a mooring", "--area", "ports", "--json").json
    assert (entry["lane"], entry["area"]) == ("term", "ports")
    assert [item["id"] for item in repo.spawn("inbox", "--json").json] == [entry["id"]]
    assert "## Glossary\n- A berth is a mooring" in repo.spawn("recall", "Pick a berth").out


def test_a_new_agent_is_one_module(repo, fork):
    fork.write(
        "instructions/agents/tern.py",
        "from curator_tui.instructions.agents.declaration import Agent\n"
        'AGENT = Agent("tern", "Tern", ("TERN.md",), "TERN.md",'
        ' lambda loader: loader.load(loader.root / "TERN.md"))',
    )
    fork.replace("model/lanes.py", '"copilot")', '"copilot", "tern")')
    repo.write("TERN.md", "- Adopted\n")
    repo.spawn("bootstrap", "--yes")
    repo.spawn("learn", "Only for Tern", "--provider", "tern", "--approve")
    repo.spawn("render")
    (file,) = repo.spawn("loads", "tern", "--json").json["files"]
    assert "- Adopted" in file["text"] and "- Only for Tern" in file["text"]


def test_a_new_check_is_one_function(repo, fork):
    check = "lambda p, _: [Finding('shouting', p, 'It shouts.')] if p.text.isupper() else [],"
    fork.replace("checks/entry_checks.py", "    _wrong_lane,", f"    _wrong_lane, {check}")
    entry = repo.new("learn", "USE PNPM", "--approve")
    assert [item["reason"] for item in repo.spawn("inbox", "--json").json] == ["shouting"]
    repo.spawn("dismiss", entry)
    assert repo.spawn("lint", "--json").json == []


def test_a_new_source_is_one_declaration(repo, fork):
    read = "lambda path, _: [Record(None, {'lane': 'fact', 'text': path.read_text()}, '')]"
    source = f"Source('memo', 'Memo', lambda path: path.suffix == '.memo', {read})"
    fork.replace("sources/catalog.py", "SOURCES = (", f"SOURCES = ({source},")
    repo.spawn("import", repo.write("one.memo", "The kiosk is offline at night"))
    assert repo.texts("list") == ["The kiosk is offline at night"]


def test_the_app_paints_before_it_loads_the_parsers():
    code = "import sys, curator_tui.tui.app; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "textual" in loaded
    assert not {"markdown_it", "tinydb", "yaml", "curator_tui.harvest"} & set(loaded)
