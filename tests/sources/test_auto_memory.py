import json
import re

import pytest

from tests.sources.support import assert_fields, import_twice, log_text, the
from tests.support import Repo
from tests.tui.driver import opened

INDEX = """# Memory
- [Testing](feedback_testing.md) — no mocks
- [Role](user_role.md)

## Build
- The build needs Node 22
  and 4 GB of memory.
- [The docs](https://example.com/a.md) are public.
"""


@pytest.fixture
def memory(repo, homes):
    slug = re.sub("[^A-Za-z0-9]", "-", str(repo.root.resolve()))
    folder = homes["CLAUDE_CONFIG_DIR"] / "projects" / slug / "memory"
    folder.mkdir(parents=True)
    files = {
        "MEMORY.md": INDEX,
        "feedback_testing.md": "---\nname: Real database\ntype: feedback\n---\nNever mock it.\n",
        "user_role.md": "---\nmetadata:\n  type: user\n  modified: 2026-03-01\n---\nLikes Go.\n",
        "paths.md": f"Fares are in {repo.root}/src/fares.py, keys in {homes['HOME']}/keys.\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_every_memory_comes_in_but_no_link_line_or_machine_path(repo, memory):
    assert import_twice(repo, "--yes")["added"] == 5
    assert_fields(the(repo, "mock"), lane="rule", status="proposed", title="Real database")
    assert_fields(the(repo, "Likes Go"), lane="preference", created="2026-03-01T00:00:00.000Z")
    assert set(repo.texts("list", "fact")) == {
        "The build needs Node 22\n  and 4 GB of memory.",
        "[The docs](https://example.com/a.md) are public.",
        "Fares are in src/fares.py, keys in ~/keys.",
    }
    assert str(repo.root.parent.parent) not in log_text(repo)


def test_without_consent_it_is_skipped_with_the_ways_forward(repo, memory):
    assert "--yes" in repo.ok("import").err
    assert "--global" in repo.refused("import", memory)
    assert "private" in repo.refused("import", memory / "user_role.md")
    assert not repo.exists(".curator")


def test_the_global_store_needs_no_consent(repo, memory):
    assert import_twice(repo, "--global")["added"] == 5
    assert not repo.exists(".curator")


@pytest.mark.parametrize(
    ("answer", "scopes"), [("\n", ["private"] * 5), ("project\n", ["project"] * 5), ("skip\n", [])]
)
def test_a_terminal_is_asked(repo, memory, monkeypatch, answer, scopes):
    monkeypatch.setattr("curator_tui.cli.sources.is_interactive", lambda: True)
    assert "Import it?" in repo.ok("import", stdin=answer).out
    assert [entry["scope"] for entry in repo.json("list")] == scopes


def test_the_private_store_needs_no_consent_and_takes_no_copy_of_what_is_shared(repo, memory):
    assert import_twice(repo, "--private")["added"] == 5
    assert not repo.exists(".curator")
    repo.ok("undo")
    repo.ok("import", "--yes")
    assert repo.json("import", "--private")["added"] == 0


def test_an_import_that_was_undone_can_be_made_privately(repo, memory):
    repo.ok("import", "--yes")
    repo.ok("undo")
    assert repo.json("import", "--private")["added"] == 5
    assert {repo.json("show", e["id"][:8])["scope"] for e in repo.json("list")} == {"private"}


async def test_the_app_imports_it_privately(repo, memory):
    async with opened(repo) as ui:
        await ui.press("B")
        await ui.see("never committed")
        await ui.press("enter")
        await ui.see("Connect agents")
    assert [entry["scope"] for entry in repo.json("list")] == ["private"] * 5


def test_a_worktree_shares_it(repo, memory, tmp_path):
    repo.commit()
    repo.git("worktree", "add", tmp_path / "linked")
    assert Repo(tmp_path / "linked").json("import", "--yes")["added"] == 5


def test_settings_can_move_it(repo, memory, homes, tmp_path):
    moved = memory.rename(tmp_path / "elsewhere")
    settings = json.dumps({"autoMemoryDirectory": str(moved)})
    (homes["CLAUDE_CONFIG_DIR"] / "settings.json").write_text(settings)
    assert repo.json("import", "--yes")["added"] == 5
