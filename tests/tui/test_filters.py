"""`search` and `/` accept the same filters."""

import pytest

from tests.tui.driver import opened

ENTRIES = {
    "alpha": {"lane": "fact", "text": "Ferry alpha fare cache", "tags": ["Café", "old"]},
    "bravo": {"lane": "rule", "text": "Ferry bravo cache of a fare", "actor": "Zoë Q"},
    "delta": {"lane": "comment", "text": "Ferry delta", "issue": "bd-123", "kind": "error"},
    "gamma": {"lane": "comment", "text": "Ferry gamma about bd-123", "issue": "bd-1234"},
}
QUERIES = {
    '"fare cache"': "alpha",
    "ferry -cache": "delta gamma",
    "lane:rules,fact": "alpha bravo",
    "-lane:comment -tag:old": "bravo",
    "tag:CAFÉ tag:old": "alpha",
    'actor:"ZOË Q"': "bravo",
    "issue:bd-123": "delta",
    "kind:error scope:project": "delta",
    "scope:global": "",
}


@pytest.fixture
def filled(repo):
    repo.load(*({"status": "active", **entry} for entry in ENTRIES.values()))
    return repo


def named_in(text):
    return " ".join(name for name in ENTRIES if name in text)


def test_search_takes_every_filter(filled):
    assert {q: named_in(filled.ok("search", "--", q).out) for q in QUERIES} == QUERIES


async def test_the_app_takes_the_same(filled):
    found = {}
    async with opened(filled) as ui:
        await ui.find("ferry")
        for query in QUERIES:
            ui.app.screen.query_one("#filter").value = query
            await ui.pilot.pause()
            found[query] = named_in(ui.screen)
    assert found == QUERIES
