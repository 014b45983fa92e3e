import json
import os
import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """A PATH with git alone, so that a real `bd` on this machine is never run."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", os.fspath(folder))
    return folder


@pytest.fixture
def bd(programs, repo):
    """Puts the stand-in on PATH, and returns a function that fills its store."""
    script = Path(__file__).with_name("fake_bd.py")
    (programs / "bd").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
    (programs / "bd").chmod(0o755)
    return lambda *issues, **rest: repo.write(
        ".beads/bd.json", json.dumps({"issues": issues, **rest})
    )
