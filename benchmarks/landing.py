"""Where approved proposals land in real instruction files, for someone to read and judge.

    python benchmarks/landing.py FILE...

Each file is adopted as the AGENTS.md of an empty repo. The same model-written proposals are then
approved as the app does it, and each is printed with its heading and the line above it.
"""

import argparse
import difflib
import os
import subprocess
import tempfile
from pathlib import Path

from curator_tui import Curator
from curator_tui.model.names import LaneName
from curator_tui.text.prose import without_code

PROPOSALS: list[tuple[LaneName, str, dict[str, str]]] = [
    ("rule", "Add a regression test with every bug fix", {}),
    ("rule", "Keep commit subjects under 60 characters.", {}),
    ("rule", "Never add a dependency without asking first", {}),
    ("rule", "Log errors with their context, and never swallow an exception.", {}),
    ("rule", "Update the docs when a public function changes", {"category": "docs"}),
    (
        "anti-pattern",
        "Edit generated files in the build folder",
        {"why": "The next build overwrites them", "instead": "Change their source"},
    ),
]


def landed(document: Path, root: Path) -> list[str]:
    """The lines of the file once the proposals are rendered, each after "+ " or two spaces."""
    subprocess.run(["git", "init", "--quiet", root], check=True)
    target = root / "AGENTS.md"
    target.write_bytes(document.read_bytes())
    with Curator.open(root, actor="Dev") as curator:
        curator.files.bootstrap()
        before = target.read_text(encoding="utf-8").split("\n")
        written = [
            curator.write(lane, text, approve=False, scope="project", supersedes=None, **fields)
            for lane, text, fields in PROPOSALS
        ]
        curator.approve(*written, near_similar=True)
        curator.render()
    after = target.read_text(encoding="utf-8").split("\n")
    return [line for line in difflib.ndiff(before, after) if not line.startswith("?")]


def show(lines: list[str]) -> None:
    prose, heading = without_code("\n".join(line[2:] for line in lines)).split("\n"), ""
    for at, line in enumerate(lines):
        if line[0] != " " and lines[at - 1][0] == " ":
            above = next(one for one in reversed(lines[:at]) if one.strip())
            print(f"@ {heading}\n{above if len(above) < 110 else f'{above[:70]} … {above[-30:]}'}")
        if line[0] != " ":
            print(line)
        elif prose[at].startswith("#"):
            heading = prose[at]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    for document in parser.parse_args().files:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["CURATOR_HOME"] = str(Path(folder, "home"))
            print(f"\n== {document}")
            show(landed(document, Path(folder, "repo")))


if __name__ == "__main__":
    main()
