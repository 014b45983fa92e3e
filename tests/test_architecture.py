"""Imports go one way, hot commands import nothing heavy, and each extension has one place."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import curator_tui
from tests.support import Repo

PACKAGE = Path(curator_tui.__file__).parent
FRONT_ENDS = ("cli", "tui", "serve")
LAYERS = (
    *("errors", "files git progress", "model", "text", "store", "instructions", "review"),
    *(
        "checks",
        "sources",
        "recall",
        "audit",
        "inbox",
        "harvest",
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
