"""Timing whole processes, with scratch homes."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from curator_tui.model.signatures import SIGNATURES

CURATOR = (sys.executable, "-m", "curator_tui")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def use_scratch_homes(folder: Path) -> None:
    for name in ("HOME", "CURATOR_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        os.environ[name] = str(folder / name.lower())
    for variable in (name for signature in SIGNATURES for name in signature.variables):
        os.environ.pop(variable, None)
    # An installed package has its bytecode; without it every run would compile.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def new_repo(root: Path) -> Path:
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", root], check=True)
    # As for anyone who commits. Without a name, each write would start git to ask for it again.
    subprocess.run(["git", "-C", root, "config", "user.name", "Developer"], check=True)
    return root


def cost(
    command: Sequence[str], root: Path, stdin: str = "", statuses: Sequence[int] = (0,)
) -> Cost:
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, **quiet) as process:
        process.stdin.write(stdin.encode())
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in statuses:
        raise SystemExit(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)
