"""Driving Curator as its users do: through the command line, in a real git repository."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import pytest

from curator_tui.cli.main import run

CURATOR = (sys.executable, "-m", "curator_tui")
BEGIN = "<!-- curator:begin -->"
END = "<!-- curator:end -->"
# Only Curator has to cope with the awkward settings, not the git commands that set a test up.
_PLAIN_GIT = (
    *("-c", "color.diff=false", "-c", "color.grep=false", "-c", "log.showSignature=false"),
    *("-c", "diff.orderFile=/dev/null", "-c", "i18n.logOutputEncoding=UTF-8"),
)
NO_PRIVILEGE = 1314
"""The error with which Windows refuses to make a symbolic link."""


def not_on_windows(reason):
    return pytest.mark.skipif(os.name == "nt", reason=reason)


UNDER_WINE = "DRIVE_C" in os.environ
needs_git_to_run_curator = pytest.mark.skipif(
    UNDER_WINE, reason="Under Wine git is Linux's, and its hooks cannot start a Windows program"
)


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def use_awkward_git():
    with (Path.home() / ".gitconfig").open("ab") as settings:
        settings.write(Path(__file__).with_name("awkward.gitconfig").read_bytes())


def put_program(folder, name, source):
    """Make some Python a program in that folder, in the way that npm would on this system."""
    script = folder / f"{name}-stand-in.py"
    script.write_text(source, encoding="utf-8")
    if os.name == "nt":
        (folder / f"{name}.cmd").write_text(f'@"{sys.executable}" "{script}" %*\n')
    else:
        (folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
        (folder / name).chmod(0o755)


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Repo:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def init(cls, root):
        root.mkdir(parents=True)
        repo = cls(root)
        repo.git("init", "--quiet")
        return repo

    def run(self, *arguments, stdin=b""):
        """Run a command line in this process, which is many times quicker than a new one."""
        out, err = io.StringIO(), io.StringIO()
        data = stdin.encode() if isinstance(stdin, str) else stdin
        with (
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(data))),
        ):
            code = run(["-C", str(self.root), *map(str, arguments)])
        return Result(code, out.getvalue(), err.getvalue())

    def spawn(self, *arguments, **options):
        """Run a command line in a process of its own."""
        command = [*CURATOR, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.root, capture_output=True, encoding="utf-8", **options
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def ok(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.code == 0, result.err
        return result

    def json(self, *arguments, **options):
        return self.ok(*arguments, "--json", **options).json

    def new(self, *arguments):
        """Write an entry and return its id."""
        return self.json(*arguments)["id"]

    def refused(self, *arguments, **options):
        """Expect one line on standard error and no change, and return that line."""
        before = self.snapshot()
        result = self.run(*arguments, **options)
        assert result.code in (1, 2)
        assert len(result.err.splitlines()) == 1, result.err
        assert self.snapshot() == before
        return result.err

    def status(self, entry_id):
        return self.json("show", entry_id)["status"]

    def texts(self, *arguments):
        return [entry["text"] for entry in self.json(*arguments)]

    def id_of(self, words):
        (found,) = [entry["id"] for entry in self.json("list") if words in entry["text"]]
        return found

    def load(self, *records):
        """Import entries, which is the way to give them ids or ages."""
        path = self.root.parent / "records.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        self.ok("import", path)

    def plant(self, *entries):
        """Put entries in the log as a stranger could, with any fields."""
        edits = [{"entry": f"{at:016x}", "create": fields} for at, fields in enumerate(entries)]
        stamps = {"number": 99, "time": "2026-01-01T00:00:00Z", "actor": "X", "verb": "learn"}
        change = {"id": "f" * 16, **stamps, "edits": edits}
        self.write(f".curator/log/2026/01-01/000000-{change['id']}.json", json.dumps(change))

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def exists(self, name):
        return (self.root / name).exists()

    def snapshot(self):
        """Every file's bytes, apart from git's own and the cache."""
        names = (path.relative_to(self.root) for path in self.root.rglob("*") if path.is_file())
        return {
            name.as_posix(): (self.root / name).read_bytes()
            for name in names
            if name.parts[0] != ".git" and name.parts[:2] != (".curator", "cache")
        }

    def files(self):
        """The snapshot without the store."""
        return {k: v for k, v in self.snapshot().items() if not k.startswith(".curator/")}

    def git(self, *arguments, check=True):
        command = ["git", *_PLAIN_GIT, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, capture_output=True, encoding="utf-8")
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    def commit(self, message="Work"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def clone(self, root):
        self.git("clone", "--quiet", ".", root)
        return Repo(root)


def on_two_branches(repo, left, right):
    """Do one piece of work on each of two branches, and merge them."""
    repo.commit()
    for branch, work in (("left", left), ("right", right)):
        repo.git("switch", "--create", branch, "main")
        work()
        repo.commit()
    repo.git("merge", "--no-edit", "left")
