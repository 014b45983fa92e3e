"""Stores that released versions wrote open whole, and render as they did.

Each folder of `frozen/` has a store, the entries that its release listed, and the files that it
left, with `%` for a slash in their names.
"""

import json
import shutil
from pathlib import Path

import pytest

from curator_tui import Curator

FROZEN = Path(__file__).parent / "frozen"
WITH_HAND_EDITS = ["format-1-first-release", "format-1-second-release"]
TYPED = ["Run `make check` before a commit", "Sign your tags"]


def thaw(repo, name):
    shutil.copytree(FROZEN / name / "store", repo.root / ".curator")
    for path in (FROZEN / name / "files").iterdir():
        repo.write(path.stem.replace("%", "/"), path.read_bytes())
    return repo.files()


def format_of(repo):
    return repo.read(".curator/config.toml").partition("\n")[0]


@pytest.mark.parametrize("name", sorted(path.name for path in FROZEN.iterdir()))
def test_a_store_opens_whole_and_renders_the_same_bytes(repo, name):
    files = thaw(repo, name)
    lines = (FROZEN / name / "entries.jsonl").read_text(encoding="utf-8").splitlines()
    expected = list(map(json.loads, lines))
    result = repo.ok("list", "--all", "--json")
    found = {entry["id"]: entry for entry in result.json}
    assert (result.err, len(found)) == ("", len(expected))
    for entry in expected:
        if any(home["headings"][-1:] == ["C"] for home in entry.get("homes", ())):
            # Both releases misread this heading.
            assert found[entry["id"]]["homes"][0]["headings"][-1] == "C#"
            del entry["homes"]
        assert {key: found[entry["id"]][key] for key in entry} == entry
    assert repo.run("render").code == any(
        "hand_edit" in e and e["status"] == "proposed" for e in expected
    )
    assert {name: repo.files()[name] for name in files} == files
    assert len(repo.json("list", "--all")) == len(expected)


@pytest.mark.parametrize("verdict", ["approve", "reject"])
@pytest.mark.parametrize("name", [*WITH_HAND_EDITS, "format-2"])
def test_a_waiting_hand_edit_takes_its_verdict(repo, name, verdict):
    thaw(repo, name)
    expected = repo.read("AGENTS.md")
    if verdict == "reject":
        expected = expected.replace("make check", "make test").replace(f"* {TYPED[1]}\n", "")
    items = [item for item in repo.json("inbox") if "by hand" in item["detail"]]
    assert [item["text"] for item in items] == TYPED
    repo.ok(verdict, *(item["id"] for item in items))
    repo.ok("render")
    assert repo.read("AGENTS.md") == expected


@pytest.mark.parametrize("name", WITH_HAND_EDITS)
def test_a_store_is_raised_only_by_a_change_that_needs_it(repo, name):
    thaw(repo, name)
    for command in (["inbox"], ["recall"], ["note", "done", "Work"], ["learn", "A"], ["render"]):
        assert "format" not in repo.run(*command).err
    assert format_of(repo) == "format = 1"
    raising = repo.ok("learn", "Be brief", "--approve", "--in", "AGENTS.md#Always")
    assert ("now has format 2" in raising.err, format_of(repo)) == (True, "format = 2")


def test_a_change_in_format_1_can_arrive_after_the_store_is_raised(repo):
    thaw(repo, name := "format-1-second-release")
    repo.ok("render", "--accept-edits")
    repo.ok("extract", "AGENTS.md", "C#", "--to", "docs/csharp.md")
    with Curator.open(repo.root) as curator:
        curator.files.shift_section(curator.files.section("AGENTS.md", "Always"), 1)
    repo.ok("render")
    shutil.copytree(FROZEN / name / "late", repo.root / ".curator/log/2026/12-27")
    repo.ok("render")
    assert "* Keep amounts in integer cents\n* Write a changelog\n" in repo.read("AGENTS.md")
    assert "- Enable nullable types\n- Prefer pattern matching\n" in repo.read("docs/csharp.md")
    assert "pattern matching" not in repo.read("AGENTS.md")
