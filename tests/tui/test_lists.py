"""Filtering, sorting and very long lists."""

import re
import threading

import pytest

from curator_tui.store.store import Store
from curator_tui.tui.panes import lists
from tests.support import days_ago
from tests.tui.driver import opened


async def test_the_filter_forgives_typos_and_takes_facets(sample):
    async with opened(sample) as ui:
        await ui.press("/")
        await ui.type("sandbx")
        assert "sandbox" in ui.cursor_row
        assert "refund schema" not in ui.screen
        await ui.press("escape")
        await ui.find("status:superseded redis")
        assert "superseded" in ui.cursor_row
        assert "Keep the fare cache in Redis." in ui.screen
        await ui.find("tag:schema")
        assert "Cancelled bookings" in ui.cursor_row


async def test_only_the_rows_in_view_are_built(repo, monkeypatch):
    repo.load(*({"lane": "fact", "text": f"Fact {n}", "status": "active"} for n in range(2000)))
    built, entry_row = set(), lists.entry_row
    monkeypatch.setattr(
        lists, "entry_row", lambda e, *a, **k: built.add(e.id) or entry_row(e, *a, **k)
    )
    async with opened(repo) as ui:
        await ui.go("fact")
        await ui.press("G")
        assert "Fact 0" in ui.cursor_row
    assert 0 < len(built) < 150


def many(count, **values):
    return ({"text": f"Entry {n} of {values['lane']}", **values} for n in range(count))


async def test_a_verdict_in_a_long_inbox_loads_only_what_is_near(repo, monkeypatch):
    repo.ok("round", "finish")
    repo.load(
        *many(700, lane="rule"),
        *many(700, lane="outcome", success=False),
        *many(700, lane="thread", created=days_ago(9)),
    )
    loaded, read = [], Store.parsed

    def counted(store, document):
        loaded.extend([document] * (threading.current_thread() is threading.main_thread()))
        return read(store, document)

    monkeypatch.setattr(Store, "parsed", counted)
    async with opened(repo) as ui:
        await ui.press("a")
        await ui.see("2,099 to review, 1,399 new")
    assert 0 < len(loaded) < 700


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        (["o", "a"], ["Plum", "Pear", "Fig"]),
        (["o", "t"], ["Fig", "Plum", "Pear"]),
        (["o", "e"], ["Fig", "Pear", "Plum"]),
        (["o", "c"], ["Fig", "Pear", "Plum"]),
        ([*"/tag:ri"], ["Plum", "Fig"]),
        ([*"/tag:RIPE"], ["Plum"]),
        ([*"/actor:b"], ["Pear"]),
        ([*"/scope:glo"], ["Fig"]),
    ],
    ids=str,
)
async def test_a_list_is_sorted_and_filtered_by_its_fields(repo, monkeypatch, keys, shown):
    for actor, text, *flags in (
        ("Ash", "Plum", "--tag", "ripe"),
        ("birch", "Pear"),
        ("Cedar", "Fig", "--tag", "ripest", "--tag", "dry", "--global"),
    ):
        monkeypatch.setenv("CURATOR_ACTOR", actor)
        repo.ok("remember", text, *flags)
    async with opened(repo) as ui:
        await ui.go("fact")
        await ui.press(*keys)
        assert re.findall(r"(Plum|Pear|Fig) +[\w ·]+ · now", ui.screen) == shown


@pytest.mark.parametrize("typed", ["wbehook", "webhok", "wehbook", "vebhook", "sheduler", "late"])
async def test_a_word_is_found_anywhere_in_an_entry_and_with_a_slip_anywhere(repo, typed):
    repo.ok("learn", f"The scheduler retries each webhook{', and so on' * 60}, however late")
    repo.ok("learn", "Invoices are rounded")
    async with opened(repo) as ui:
        await ui.press("/", *typed)
        assert "scheduler" in ui.cursor_row
        assert "Invoices" not in ui.screen
