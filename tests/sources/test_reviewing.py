import pytest

from tests.sources.support import EXAMPLES
from tests.tui.driver import opened


@pytest.mark.parametrize(
    "store", ["beads/v0.49.0-export.jsonl", "alma", "agent-qa-memory", "blackbox/.bbox"]
)
async def test_an_example_store_can_be_reviewed_in_the_app(repo, store):
    repo.run("import", EXAMPLES / store)
    live = repo.json("list")
    assert live
    async with opened(repo) as ui:
        await ui.press("h", "G", "l")
        shown = set()
        for _ in live:
            shown.update(entry["id"] for entry in live if entry["id"][:8] in ui.lines[-3])
            await ui.press("j")
        assert shown == {entry["id"] for entry in live}
        await ui.press("ctrl+a", "d")
    assert repo.json("list") == []
