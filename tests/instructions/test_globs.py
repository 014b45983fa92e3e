"""A path rule's glob, as it is stored and as each agent's rule file spells it."""

import pytest

from tests.serve.support import told

# typed: stored, Claude's, Copilot's, Cursor's, a file that it matches
SPELLINGS = {
    "./src/*.ts": ("src/*.ts", "src/*.ts", "src/*.ts", "src/*.ts", "src/a.ts"),
    "./setup.py": ("/setup.py", "/setup.py", "setup.py", "setup.py", "setup.py"),
    "docs\\**": ("docs/**", "docs/**", "docs/**", "docs/**", "docs/a/b.md"),
    "docs/api/": ("docs/api/", "docs/api/", "docs/api/**", "docs/api/**", "docs/api/b.md"),
    "*.{ts, tsx}": ("*.{ts,tsx}", "*.{ts,tsx}", "**/*.{ts,tsx}", "**/*.ts,**/*.tsx", "a/b.tsx"),
    "src/*.[ch]": ("src/*.[ch]", "src/*.[ch]", "src/*.[ch]", "src/*.[ch]", "src/a.h"),
    **dict.fromkeys(
        ("app/[id]/page.tsx", "app\\[id]\\page.tsx", "app/\\[id\\]/page.tsx"),
        ("app/[id]/page.tsx", *["app/[[]id]/page.tsx"] * 3, "app/[id]/page.tsx"),
    ),
    "[[...slug]].tsx": (
        *("[[...slug]].tsx", "[[][[]...slug]].tsx"),
        *["**/[[][[]...slug]].tsx"] * 2,
        "pages/[[...slug]].tsx",
    ),
}


@pytest.mark.parametrize("typed", SPELLINGS)
def test_each_agent_gets_a_glob_that_it_matches(repo, typed):
    stored, claude, copilot, cursor, file = SPELLINGS[typed]
    repo.write(".curator/config.toml", '[render]\ntargets = ["claude", "copilot", "cursor"]\n')
    assert repo.json("learn", "Keep it short", "--path", typed, "--approve")["paths"] == [stored]
    repo.ok("render")
    headers = {name.split("/")[0]: text.decode() for name, text in repo.files().items()}
    assert f'  - "{claude}"\n' in headers[".claude"]
    assert f'applyTo: "{copilot}"\n' in headers[".github"]
    assert f"globs: {cursor}\n" in headers[".cursor"]
    repo.ok("render", "--check")

    repo.ok("remember", "It is generated", "--path", typed, "--approve")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(repo.write(file, ""))}}
    assert "It is generated" in told(repo, "PostToolUse", **read)
