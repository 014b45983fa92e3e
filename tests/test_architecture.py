"""The core imports no front end, and the commands that agents run import nothing heavy."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import curator_tui

PACKAGE = Path(curator_tui.__file__).parent
FRONT_ENDS = ("cli", "tui", "serve")
HEAVY = {"textual", "rich", "tinydb", "markdown_it", "mcp", "yaml", "numpy"}


def imported_by(folder):
    return {
        name
        for path in (folder.rglob("*.py") if folder.is_dir() else [folder])
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, (ast.Import, ast.ImportFrom))
        for name in ([node.module] if isinstance(node, ast.ImportFrom) else [node.names[0].name])
    }


def test_the_core_imports_no_front_end():
    parts = [p for p in PACKAGE.iterdir() if p.suffix == ".py" or (p / "__init__.py").exists()]
    core = [part for part in parts if part.stem not in (*FRONT_ENDS, "__main__")]
    banned = ("click", "rich", "textual", "mcp", *(f"curator_tui.{name}" for name in FRONT_ENDS))
    assert len(core) > 5
    for part in core:
        names = imported_by(part)
        assert not [n for n in names if any(f"{n}.".startswith(f"{b}.") for b in banned)], part


@pytest.mark.parametrize(
    ("layer", "below"),
    [("model", ()), ("markup", ("model",)), ("store", ("model",))],
)
def test_the_lower_layers_look_only_down(layer, below):
    ours = {n.split(".")[1] for n in imported_by(PACKAGE / layer) if n.startswith("curator_tui.")}
    assert ours <= {layer, *below, "errors", "files", "git", "progress"}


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
