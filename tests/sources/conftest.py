import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support import put_program


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """A PATH with git alone, so that a real `bd` on this machine is never run."""
    folder = tmp_path_factory.mktemp("bin")
    git = Path(shutil.which("git"))
    if os.name == "nt":  # There, git has a folder to itself.
        monkeypatch.setenv("PATH", f"{folder};{git.parent}")
    else:
        (folder / "git").symlink_to(git)
        monkeypatch.setenv("PATH", os.fspath(folder))
    return folder


@pytest.fixture
def bd(programs, repo):
    """Puts the stand-in on PATH, and returns a function that fills its store."""
    script = Path(__file__).with_name("fake_bd.py")
    put_program(programs, "bd", script.read_text(encoding="utf-8"))
    return lambda *issues, **rest: repo.write(
        ".beads/bd.json", json.dumps({"issues": issues, **rest})
    )
