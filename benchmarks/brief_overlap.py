"""How much of a brief its reader loads anyway.

    python benchmarks/brief_overlap.py CORPUS

CORPUS has a folder for each repo, with its instruction files, each name with `.txt` added. Every
repo is adopted, and each of its first headings is given as a task, so that its own text matches.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from curator_tui import Curator

RUN = 5
"""A word counts as loaded if it is in a run of this many that the reader's files also have."""
TASKS = 10


def loaded_share(brief: str, loaded: str) -> float:
    words, known = (re.findall(r"\w+", text.casefold()) for text in (brief, loaded))
    runs = {tuple(known[at : at + RUN]) for at in range(len(known) - RUN + 1)}
    starts = (at for at in range(len(words)) if tuple(words[at : at + RUN]) in runs)
    return len({at + step for at in starts for step in range(RUN)}) / max(len(words), 1)


def measure(source: Path, root: Path) -> list[tuple[float, float]]:
    """For each task and reader, the loaded share of its brief, and that of `recall`."""
    for file in source.rglob("*.txt"):
        target = root / file.relative_to(source).with_suffix("")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.read_bytes())
    subprocess.run(["git", "init", "--quiet", root], check=True)
    shares = []
    with Curator.open(root) as curator:
        curator.files.bootstrap()
        tasks = dict.fromkeys(e.headings[-1] for e in curator.list_entries() if e.headings)
        for reader in ("claude", "codex"):
            loaded = "\n".join(file.text for file in curator.files.loads(reader).files)
            for task in list(tasks)[:TASKS] if loaded else ():
                # The task is loaded text here, but that is not the brief's doing.
                brief = curator.rounds.brief(task, reader=reader).ticked({"task": False}).text
                recall = curator.recall(task).text
                shares.append((loaded_share(brief, loaded), loaded_share(recall, loaded)))
    return shares


def main(corpus: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("HOME", "CURATOR_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
            os.environ[name] = str(Path(scratch, name))
        every = []
        for source in sorted(filter(Path.is_dir, corpus.iterdir())):
            every += (shares := measure(source, Path(scratch, source.name)))
            print(f"{source.name}: at most {max((b for b, _ in shares), default=0):.0%}")
    for name, column in zip(("brief", "recall"), zip(*every, strict=True), strict=True):
        over = sum(share >= 0.1 for share in column)
        print(
            f"{name}: {sum(column) / len(column):.1%} on average; {over} of {len(column)} over 10%"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
