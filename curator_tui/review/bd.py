"""The beads issue tracker: where it keeps its files, and running its program, `bd`."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.executables import command_for, find_executable
from curator_tui.model.strings import from_json, one_line

BEADS_FOLDER, ISSUES_FILE = ".beads", "issues.jsonl"
_TIMEOUT_SECONDS = 120
_ENVIRONMENT = {"BEADS_NO_DAEMON": "1", "BD_JSON_ENVELOPE": "0"}


def has_bd() -> bool:
    return find_executable("bd") is not None


def run_bd(root: Path | str, *arguments: str) -> str:
    """Its output. A failure is raised with its own words."""
    import subprocess

    if (program := find_executable("bd")) is None:
        raise CuratorError("That needs the `bd` program. Install beads, then repeat.")
    try:
        done = subprocess.run(
            command_for(program, arguments),
            cwd=root,
            env=os.environ | _ENVIRONMENT,
            input=b"",
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise CuratorError(f"`bd {arguments[0]}` gave no answer in {_TIMEOUT_SECONDS} s") from None
    except ValueError:
        raise CuratorError("bd cannot be given a name with a NUL in it") from None
    if done.returncode:
        said = (done.stderr.strip() or done.stdout).decode(errors="replace")
        raise CuratorError(f"`bd {arguments[0]}` failed: {one_line(said) or done.returncode}")
    return done.stdout.decode(errors="replace")


def memories_in(root: Path | str) -> dict[str, str]:
    """The texts by key. It fails for versions before 0.58, which have no memories."""
    found = from_json(run_bd(root, "memories", "--json").strip() or "null") or {}
    if not isinstance(found, dict):
        raise CuratorError("`bd memories` gave no JSON object")
    return memories_by_key(found)


def memories_by_key(printed: dict[str, Any]) -> dict[str, str]:
    """The texts in what `bd memories --json` prints, which some versions put in an envelope."""
    if "schema_version" in printed and isinstance(printed.get("data", ""), dict | None):
        printed = printed["data"] or {}
    return {key: text for key, text in printed.items() if key != "schema_version"}


class BdMemory(NamedTuple):
    """What `bd remember` keeps, and `bd prime` gives to every agent."""

    root: str
    key: str
    text: str

    @property
    def forgetting(self) -> str:
        """The command that `forget` runs, as a person would type it."""
        import shlex

        return shlex.join(["bd", "forget", *_operand(self.key)])

    def forget(self) -> None:
        run_bd(self.root, "forget", *_operand(self.key))

    def remember(self) -> None:
        text = _operand(self.text)
        if text[1:] or self.key.startswith("-"):
            run_bd(self.root, "remember", f"--key={self.key}", *text)
        else:
            run_bd(self.root, "remember", *text, "--key", self.key)


def _operand(word: str) -> list[str]:
    """Without `--`, bd reads a word that starts with a dash as a flag."""
    return ["--", word] if word.startswith("-") else [word]
