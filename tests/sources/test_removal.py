"""A verdict reaches the file from which an agent loads the memory, if the person says so."""

import os

import pytest

from tests.tui.driver import SIZES, opened

NOTES = "# Memory\n\n## Staging\n- Safe to wipe\n\n## Preview\n- Safe to wipe\n- Slow at night\n"
WITHOUT = "# Memory\n\n## Preview\n- Safe to wipe\n- Slow at night\n"


@pytest.fixture
def staging(repo):
    repo.write("MEMORY.md", NOTES)
    repo.ok("import")
    return repo.json("list")[0]["id"]


def test_unasked_it_only_shows_what_could_go(repo, staging):
    result = repo.ok("reject", staging)
    assert "-- Safe to wipe" in result.out and "--remove" in result.err
    assert repo.ok("reject", staging, "--keep").err == ""
    assert repo.read("MEMORY.md") == NOTES


@pytest.mark.parametrize("verdict", ["reject", "deprecate"])
@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_only_its_lines_go_and_undo_brings_every_byte_back(repo, staging, verdict, codec):
    def saved(text):
        return text.replace("\n", "\r\n").encode(codec)

    path = repo.write("MEMORY.md", saved(NOTES))
    repo.ok(verdict, staging, "--remove")
    assert path.read_bytes() == saved(WITHOUT)
    assert repo.json("import")["change"] is None
    repo.ok("undo")
    assert path.read_bytes() == saved(NOTES)
    repo.ok("undo")
    assert repo.status(staging) == "proposed"


@pytest.mark.parametrize(("answer", "left"), [("\n", NOTES), ("y\n", WITHOUT)])
def test_a_terminal_is_asked(repo, staging, monkeypatch, answer, left):
    monkeypatch.setattr("curator_tui.cli.verdict.is_interactive", lambda: True)
    assert "Remove it there?" in repo.ok("reject", staging, stdin=answer).out
    assert repo.read("MEMORY.md") == left


def test_a_memory_of_its_own_file_goes_with_its_line_in_the_index(repo):
    index = repo.write("../memory/MEMORY.md", "- [A](a.md) — old\n- [B](b.md)\n")
    files = [repo.write(f"../memory/{name}.md", f"About {name}\n") for name in "ab"]
    repo.ok("import", index, "--private")
    repo.ok("reject", repo.id_of("About a"), "--remove")
    assert [file.exists() for file in files] == [False, True]
    assert index.read_text() == "- [B](b.md)\n" and not repo.exists(".curator")
    repo.ok("undo")
    assert files[0].read_text() == "About a\n" and "old" in index.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("before", "rejected", "after"),
    [
        ("- [a](a.md), [b](b.md)\n", "a", "- [b](b.md)\n"),
        ("- [a](a.md), [b](b.md)\r\n", "b", "- [a](a.md)\r\n"),
        ("## Ports\n- [a](a.md), [b](b.md)\n- [c](c.md)\n", "abc", ""),
        ("* [a](a.md) | [b](b.md) | [c](c.md)\n", "b", "* [a](a.md) | [c](c.md)\n"),
        ("1. [[a]] and **[b](./b.md#top)**\n", "a", "1. **[b](./b.md#top)**\n"),
        ("- [a](a.md): old, slow; [b](b.md): new\n", "a", "- [b](b.md): new\n"),
        ("- [a](a.md): old, slow; [b](b.md): new\n", "b", "- [a](a.md): old, slow\n"),
        ("- [a](a.md) — as in [b](b.md) but old\n", "a", "- [b](b.md)\n"),
        ("- [a](a.md) — as in [b](b.md) but old\n", "b", "- [a](a.md) — as in [b](b.md) but old\n"),
        ("- [a](a.md) — as in [b](b.md) but old\n", "ab", ""),
    ],
)
def test_a_line_of_the_index_keeps_its_links_to_other_memories(repo, before, rejected, after):
    index = repo.write("../memory/MEMORY.md", before.encode())
    files = {name: repo.write(f"../memory/{name}.md", f"About {name}\n") for name in "abc"}
    assert repo.json("import", index, "--private")["added"] == 3
    repo.ok("reject", *(repo.id_of(f"About {name}") for name in rejected), "--remove")
    assert index.read_bytes() == after.encode()
    assert {name for name, file in files.items() if not file.exists()} == set(rejected)
    repo.ok("undo")
    assert index.read_bytes() == before.encode()


def test_a_link_between_the_lines_of_a_statement_stays(repo):
    index = repo.write("../memory/MEMORY.md", "- Deploys are slow\n  - [a](a.md)\n\n  Wait\n")
    repo.write("../memory/a.md", "About a\n")
    repo.ok("import", index, "--private")
    repo.ok("reject", repo.id_of("Deploys are slow"), "--remove")
    assert index.read_text() == "  - [a](a.md)\n"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_permissions_outlast_a_removal_and_its_undo(repo):
    index = repo.write("../memory/MEMORY.md", "- [a](a.md)\n- Slow at night\n")
    file = repo.write("../memory/a.md", "About a\n")
    for path in (index, file):
        path.chmod(0o600)
    repo.ok("import", index, "--private")
    repo.ok("reject", repo.id_of("About a"), "--remove")
    copies = list((repo.root / ".git/curator/private/removed").rglob("*.md"))
    repo.ok("undo")
    assert [path.stat().st_mode & 0o777 for path in (index, file, *copies)] == [0o600] * 5


def test_words_that_were_not_judged_are_left_alone(repo, staging):
    repo.replace("MEMORY.md", "Safe to wipe\n\n", "Not safe to wipe\n\n")
    before = repo.files()
    assert "nothing was removed" in repo.ok("reject", staging, "--remove").err
    assert repo.files() == before


def test_undo_does_not_overwrite_what_was_written_since(repo, staging):
    repo.ok("reject", staging, "--remove")
    repo.write("MEMORY.md", WITHOUT + "- New\n")
    assert "has changed since" in repo.refused("undo")


def test_a_decision_record_is_history_and_stays(repo):
    repo.write("docs/adr/1-a.md", "# A\n\n## Decision\n\nDo it.\n")
    repo.ok("import")
    assert repo.ok("reject", repo.id_of("Do it")).err == ""


@pytest.mark.parametrize("size", SIZES)
async def test_the_app_previews_removes_undoes_and_redoes(repo, staging, size):
    async with opened(repo, size) as ui:
        await ui.find("staging")
        await ui.press("x")
        await ui.see("-- Safe to wipe")
        assert repo.read("MEMORY.md") == NOTES
        for key, text in (("enter", WITHOUT), ("u", NOTES), ("U", WITHOUT)):
            await ui.press(key)
            assert repo.read("MEMORY.md") == text


async def test_the_app_writes_nothing_when_declined_or_when_the_file_has_changed(repo, staging):
    async with opened(repo) as ui:
        await ui.find("staging")
        await ui.press("X", "o", "enter")
        await ui.see("Remove from the agent")
        await ui.press("escape", "escape")
        assert (repo.status(staging), repo.read("MEMORY.md")) == ("rejected", NOTES)
        await ui.find("night")
        await ui.press("d")
        await ui.see("-- Slow at night")
        repo.write("MEMORY.md", NOTES + "- New\n")
        await ui.press("enter")
        await ui.see("changed after the preview")
    assert repo.read("MEMORY.md") == NOTES + "- New\n"


def test_it_still_reaches_the_file_after_a_move_to_another_store(repo, staging):
    repo.ok("move", staging, "--scope", "private")
    (moved,) = repo.json("list", "--scope", "private")
    repo.ok("reject", moved["id"], "--remove")
    assert repo.read("MEMORY.md") == WITHOUT


def test_a_purge_deletes_the_copy_that_undo_would_use(repo, staging):
    repo.ok("reject", staging, "--remove")
    copies = repo.root / ".git/curator/private/removed"
    assert list(copies.iterdir())
    repo.ok("purge", staging, "--yes")
    assert not list(copies.iterdir())
