"""loads.py AGENT COMMAND...: compare what `curator loads` predicts with what the agent sends.

Every file of a layout gets a mark of its own, and the marks are compared.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HOME, (_, AGENT, *COMMAND) = Path.home(), sys.argv
ROOT = HOME / "w/app"
MAIN = {"claude": "CLAUDE.md", "gemini": "GEMINI.md"}.get(AGENT, "AGENTS.md")
FORMS = (
    "@dot.md. @comma.md, (@paren.md) @hash.md#top **@bold.md** `@span.md` @sp\\ ace.md @t.txt"
    " @_under.md @~/outside.md\n\n<!-- @hidden.md -->\n"
)
PLACES = [
    "CLAUDE.md",
    "AGENTS.md",
    "GEMINI.md",
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    ".gemini/GEMINI.md",
    ".codex/AGENTS.md",
    "src/CLAUDE.md",
    "src/AGENTS.md",
    "src/GEMINI.md",
    "../CLAUDE.md",
    "../AGENTS.md",
    "../GEMINI.md",
    "~/.claude/CLAUDE.md",
    "~/.claude/rules/g.md",
    "~/.codex/AGENTS.md",
    "~/.gemini/GEMINI.md",
    ".github/copilot-instructions.md",
    "~/.claude/projects/-home-dev-w-app/memory/MEMORY.md",
    "~/.gemini/tmp/app/memory/MEMORY.md",
    "~/.copilot/copilot-instructions.md",
    "~/.copilot/instructions/g.instructions.md",
    "~/.config/opencode/AGENTS.md",
]
CODEX_SETTINGS = 'project_doc_max_bytes = 65536\nproject_doc_fallback_filenames = ["TEAM.md"]'

# Each has the folder to start in, and its files. "->" makes a link, and None an empty file.
LAYOUTS = {
    "imports": (
        ".",
        {
            MAIN: f"@i1.md\n\n<!-- M_comment -->\n\n{FORMS}",
            **{f"i{n}.md": f"@i{n + 1}.md" for n in range(1, 8)},
            "~/outside.md": "",
            "t.txt": "",
            **{
                f"{n}.md": ""
                for n in (
                    "dot",
                    "comma",
                    "paren",
                    "hash",
                    "bold",
                    "span",
                    "sp ace",
                    "_under",
                    "hidden",
                )
            },
        },
    ),
    "places": (".", dict.fromkeys(PLACES, "")),
    "only-agents": (
        ".",
        {
            "AGENTS.md": "@doc.md",
            "doc.md": "",
            ".claude/AGENTS.md": "",
            "../AGENTS.md": "",
            "~/.claude/CLAUDE.md": "",
            ".claude/rules/r.md": "",
        },
    ),
    "rules": (
        ".",
        {
            ".claude/rules/deep/plain.md": "",
            ".claude/rules/paths.md": '---\npaths:\n  - "src/**"\n---\n@../../doc.md',
            "doc.md": "",
            ".claude/rules/globs.md": "---\nglobs: src/**\n---",
            ".claude/rules/all.md": '---\npaths:\n  - "**"\n---',
            "~/shared.md": "",
            ".claude/rules/link.md": "->/home/dev/shared.md",
            ".github/instructions/all.instructions.md": '---\napplyTo: "**"\n---',
        },
    ),
    "sub-folder": (
        "src",
        {
            "CLAUDE.md": "@AGENTS.md",
            "GEMINI.md": "@AGENTS.md",
            "AGENTS.md": "",
            "src/AGENTS.md": "",
            "src/GEMINI.md": "",
            ".claude/rules/r.md": "",
        },
    ),
    "links": (".", {"AGENTS.md": "", "CLAUDE.md": "->AGENTS.md", "GEMINI.md": "->AGENTS.md"}),
    "override": (
        "src",
        {
            "AGENTS.md": "",
            "AGENTS.override.md": "",
            "src/AGENTS.md": "",
            "src/AGENTS.override.md": None,
            "~/.codex/AGENTS.md": "",
            "~/.codex/AGENTS.override.md": "",
        },
    ),
    "cut": (
        "src",
        {
            "AGENTS.md": "x\n" * 16370 + "M_before\n" + "x\n" * 15 + "M_after",
            "src/AGENTS.md": "",
            "~/.codex/AGENTS.md": "y\n" * 5000,
        },
    ),
    "settings": (
        "src",
        {
            "AGENTS.md": "x\n" * 20000,
            "src/TEAM.md": "",
            "CLAUDE.md": "",
            "GEMINI.md": "",
            ".claude/settings.json": '{"claudeMdExcludes": ["**/app/CLAUDE.md"]}',
            ".codex/config.toml": CODEX_SETTINGS,
            ".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}',
        },
    ),
    "only-claude": (
        "src",
        {
            "CLAUDE.md": "@doc.md",
            "doc.md": "",
            "src/CLAUDE.md": "",
            "src/CONTEXT.md": "",
            "~/.claude/CLAUDE.md": "",
        },
    ),
    "linked-for-sub-folders": (
        "src",
        {"AGENTS.md": "", "CLAUDE.md": "@AGENTS.md", ".claude/CLAUDE.md": "->../AGENTS.md"},
    ),
    "extra-files": (
        "src",
        {
            "AGENTS.md": "",
            "docs/a.md": "",
            "src/CLAUDE.md": "",
            "opencode.json": '{"instructions": ["docs/*.md"]}',
        },
    ),
    "deep-imports": (".", {MAIN: "@d1.md", **{f"d{n}.md": f"@d{n + 1}.md" for n in range(1, 14)}}),
    "excluded": (
        ".",
        {
            "CLAUDE.md": "",
            "CLAUDE.local.md": "",
            ".claude/settings.json": '{"claudeMdExcludes": ["**/app/CLAUDE.md"]}',
        },
    ),
    "file-name": (
        ".",
        {
            "AGENTS.md": "",
            "GEMINI.md": "",
            "~/.gemini/GEMINI.md": "",
            ".gemini/settings.json": '{"context": {"fileName": "AGENTS.md"}}',
        },
    ),
}


def lay_out(files):
    shutil.rmtree(ROOT.parent, ignore_errors=True)
    (ROOT / "src").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", ROOT], check=True)
    paths = [ROOT / os.path.expanduser(name) for name in files]
    for path, (name, text) in zip(paths, files.items(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        mark = "\n\nM_" + re.sub(r"\W", "_", name) + "\n" if path.suffix in (".md", ".txt") else ""
        if text and text.startswith("->"):
            path.symlink_to(text[2:])
        else:
            path.write_text("" if text is None else text + mark)
    return paths


def run(folder, *command):
    options = {"env": os.environ | {"PWD": str(folder)}, "stdin": subprocess.DEVNULL}
    return subprocess.run(command, cwd=folder, capture_output=True, timeout=120, **options).stdout


def marks(texts):
    return set(re.findall(r"(?:\b|\\n)(M_\w+)", " ".join(texts)))


def agrees(name):
    start, files = LAYOUTS[name]
    paths = lay_out(files)
    for old in HOME.glob("requests/*"):
        old.unlink()
    report = json.loads(run(ROOT / start, "curator", "loads", AGENT, "--json"))
    run(ROOT / start, *COMMAND, "hello")
    requests = [path.read_text() for path in HOME.glob("requests/*")]
    predicted = marks(file["text"] for file in report["files"] if not file["when"])
    sent = marks(requests)
    for path in paths:
        path.unlink()
    print(f"      {name}: {len(predicted & sent)} agree", flush=True)
    for mark in sorted(predicted ^ sent):
        print(f"        {mark} was {'not predicted' if mark in sent else 'not sent'}")
    return bool(requests) and predicted == sent


results = [agrees(name) for name in os.environ.get("LAYOUTS", " ".join(LAYOUTS)).split()]
sys.exit(not all(results))
