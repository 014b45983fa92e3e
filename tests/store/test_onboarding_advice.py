"""What the repo's hooks need is printed when the app closes, however the wizard was reached."""

from functools import partialmethod

import pytest

from curator_tui.tui.app import CuratorApp
from tests.store.test_repo_tools import DETECT_SECRETS
from tests.tui.driver import SIZES, Driver


@pytest.mark.parametrize("command", [["bootstrap"], []])
@pytest.mark.parametrize("adopts", [True, False])
def test_the_exclusion_is_offered_after_the_wizard(repo, monkeypatch, command, adopts):
    async def person(pilot):
        ui = Driver(pilot)
        if not command:
            await ui.see("B bootstrap")
            await ui.press("B")
        await ui.see("Bootstrap")
        if adopts:
            await ui.press("enter")
            await ui.see("What bootstrap will change")
            await ui.press("enter")
            await ui.see("Connect agents")
        await ui.press("escape")
        ui.app.exit()

    run = partialmethod(CuratorApp.run, headless=True, size=SIZES[1], auto_pilot=person)
    monkeypatch.setattr(CuratorApp, "run", run)
    monkeypatch.setattr("curator_tui.cli.session.is_interactive", lambda: True)
    repo.write(".pre-commit-config.yaml", DETECT_SECRETS)
    repo.write("AGENTS.md", "- Sign every tag\n")
    assert ("`exclude: ^\\.curator/`" in repo.ok(*command).out) == adopts
    assert repo.exists(".curator") == adopts
