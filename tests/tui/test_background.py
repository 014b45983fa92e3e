"""The reader and the writer: the order of keys, progress, and a screen that never waits."""

import threading

import pytest
from textual import events

from curator_tui import Curator
from curator_tui.checks.linter import Linter
from curator_tui.recall import landing
from curator_tui.store.log import Log
from tests.tui.driver import Gate, opened


def proposals(count):
    return ({"text": f"Rule {n}", "lane": "rule"} for n in range(count))


def type_at_once(ui, *keys):
    """As a terminal does when it has read several keys together."""
    for key in keys:
        ui.app.post_message(events.Key(key, key if len(key) == 1 else None))


async def test_keys_typed_during_a_write_act_in_order_on_the_rows_that_follow(repo, monkeypatch):
    ids = [repo.new("learn", f"Rule {name}") for name in ("one", "two", "three", "four", "five")]
    writing = Gate(monkeypatch, Log, "append")
    async with opened(repo) as ui:
        type_at_once(ui, *"axjadu")
        await ui.until(writing.reached.is_set)
        writing.open()
        await ui.settle()
    expected = ["active", "rejected", "proposed", "active", "proposed"]
    assert [repo.status(entry) for entry in ids] == expected


async def test_keys_typed_during_a_write_reach_the_dialogs_that_they_open(repo, monkeypatch):
    first, second = repo.new("learn", "One"), repo.new("learn", "Two")
    writing = Gate(monkeypatch, Log, "append")
    async with opened(repo) as ui:
        type_at_once(ui, *"aXtabs", "enter")
        await ui.until(writing.reached.is_set)
        writing.open()
        await ui.see("Rejected")
    assert (repo.status(first), repo.status(second)) == ("active", "rejected")
    assert repo.json("show", second)["status_why"] == "tabs"


async def test_keys_typed_after_a_verdict_that_is_refused_are_dropped(repo, monkeypatch):
    first, second = repo.new("learn", "One"), repo.new("learn", "Two")
    async with opened(repo) as ui:
        repo.ok("edit", first, "--text", "Quite different")
        approving = Gate(monkeypatch, Curator, "get_all")
        type_at_once(ui, *"ax")
        await ui.until(approving.reached.is_set)
        await ui.pilot.pause()
        approving.open()
        await ui.see("Nothing was done")
        await ui.settle()
    assert (repo.status(first), repo.status(second)) == ("proposed", "proposed")


async def test_a_form_is_saved_once_however_often_enter_is_pressed(repo):
    repo.ok("note", "done", "A store exists")
    async with opened(repo) as ui:
        await ui.press("n", "n", *"Twice")
        type_at_once(ui, "enter", "enter")
        await ui.see("Added note")
        await ui.settle()
    assert repo.texts("list").count("Twice") == 1


async def test_a_long_write_shows_progress_and_the_screen_goes_on_painting(repo, monkeypatch):
    repo.load(*proposals(600))
    writing = Gate(monkeypatch, Log, "append")
    async with opened(repo) as ui:
        await ui.press("ctrl+a")
        placing = Gate(monkeypatch, landing, "suggested_landing")
        await ui.pilot.press("a")
        await ui.see("Placing: 0% of 600")
        placing.open()
        await ui.until(writing.reached.is_set)
        # The writer holds the store's lock now, and a taller list needs more of its rows.
        await ui.pilot.resize_terminal(120, 70)
        await ui.see("Rule 60")
        assert "all written, or none" in ui.screen
        writing.open()
        await ui.see("Approved 600 entries")
        assert {entry["status"] for entry in repo.json("list")} == {"active"}
        await ui.press("u")
        assert "Undid approve: 600 entries" in ui.screen
    assert {entry["status"] for entry in repo.json("list")} == {"proposed"}


async def test_a_verdict_does_not_wait_for_the_reader(repo, monkeypatch):
    rule = repo.new("learn", "A rule")
    checking = Gate(monkeypatch, Linter, "run")
    async with opened(repo) as ui:
        await ui.until(checking.reached.is_set)
        await ui.press("a")
        assert repo.status(rule) == "active"
        checking.open()


async def test_only_the_writer_writes(repo, monkeypatch):
    repo.ok("learn", "A rule")
    threads, append = [], Log.append
    monkeypatch.setattr(
        Log, "append", lambda *given: threads.append(threading.current_thread()) or append(*given)
    )
    async with opened(repo) as ui:
        await ui.press("e", "!", "enter", "a", "u", "U", "R")
        await ui.see("write 3 files")
        await ui.press("enter")
    assert len(threads) == 5
    assert len({*threads} - {threading.main_thread()}) == len({*threads}) == 1


async def test_quitting_waits_for_the_write_and_leaves_no_thread(repo, monkeypatch):
    rule, before = repo.new("learn", "A rule"), {*threading.enumerate()}
    writing = Gate(monkeypatch, Log, "append")
    async with opened(repo) as ui:
        await ui.pilot.press("a")
        await ui.until(writing.reached.is_set)
        writing.open()
        type_at_once(ui, "ctrl+c")
    assert repo.status(rule) == "active"
    started = {thread.name for thread in {*threading.enumerate()} - before}
    assert not any(name.startswith(("reader", "writer")) for name in started)


async def test_a_bug_in_a_thread_ends_the_app_rather_than_hang_it(repo, monkeypatch):
    repo.ok("learn", "A rule")
    monkeypatch.setattr(Log, "append", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        async with opened(repo) as ui:
            await ui.press("a")


async def test_the_first_entry_of_a_new_store_is_shown_at_once(repo):
    repo.ok("learn", "A rule")
    async with opened(repo) as ui:
        await ui.press("M", "enter")
        assert "A rule" in ui.cursor_row
        assert "private" in ui.cursor_row
