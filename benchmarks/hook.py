"""Score what the hook serves for a set of labelled prompts.

    python benchmarks/hook.py recall-entries.jsonl recall-prompts.jsonl

An entry is {repo, id, title, text}, and becomes an approved fact in its repo's store. A prompt is
{repo, prompt, must, fine}: the ids that it needs, and those that do no harm. Each prompt starts a
conversation of its own.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

from measure import CURATOR, new_repo, use_scratch_homes

from curator_tui.model.strings import estimate_tokens
from curator_tui.recall.usage import usage
from curator_tui.store.workspace import Workspace


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line]


def run(root: Path, *arguments: str, stdin: str = "") -> str:
    options = {"cwd": root, "input": stdin, "capture_output": True, "text": True}
    return subprocess.run([*CURATOR, *arguments], check=True, **options).stdout


def make_store(root: Path, entries: list[dict]) -> dict[str, str]:
    """Returns the labels' ids, by the ids in the store."""
    by_id = {f"{number:016x}": entry for number, entry in enumerate(entries, 1)}
    records = (
        {"id": key, "lane": "fact", "status": "active", "title": e["title"], "text": e["text"]}
        for key, e in by_id.items()
    )
    (new_repo(root) / "in.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    run(root, "import", "in.jsonl")
    return {key: entry["id"] for key, entry in by_id.items()}


def served(root: Path, prompt: str, session: str) -> tuple[set[str], int]:
    """The entries whose counts went up, and the size of the answer in tokens."""
    workspace = Workspace(root)
    before = usage(workspace)
    event = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": prompt}
    reply = run(root, "hook", stdin=json.dumps(event))
    text = json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else ""
    ids = {key for key, count in usage(workspace).items() if count != before.get(key)}
    return ids, estimate_tokens(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("entries", type=Path)
    parser.add_argument("prompts", type=Path)
    arguments = parser.parse_args()
    entries, prompts = rows(arguments.entries), rows(arguments.prompts)
    helped, useful, silent, tokens = [], [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        use_scratch_homes(Path(scratch))
        for number, repo in enumerate(dict.fromkeys(prompt["repo"] for prompt in prompts)):
            root = Path(scratch, str(number))
            labels = make_store(root, [entry for entry in entries if entry["repo"] == repo])
            for at, prompt in enumerate(p for p in prompts if p["repo"] == repo):
                ids, size = served(root, prompt["prompt"], str(at))
                got, allowed = {labels[key] for key in ids}, {*prompt["must"], *prompt["fine"]}
                if prompt["must"]:
                    helped.append(not got.isdisjoint(prompt["must"]))
                if not allowed:
                    silent.append(not got)
                useful += [key in allowed for key in got]
                tokens.append(size)
    print(f"Something needed is served  {mean(helped):5.0%}  of {len(helped)} prompts that need it")
    print(f"Precision                   {mean(useful):5.0%}  of {len(useful)} entries served")
    print(f"Silence                     {mean(silent):5.0%}  of {len(silent)} that need nothing")
    print(f"Tokens a prompt             {mean(tokens):5.0f}  over {len(tokens)} prompts")


if __name__ == "__main__":
    main()
