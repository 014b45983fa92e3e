import json
import os

import pytest

from tests.support import put_program
from tests.tui.driver import SIZES, opened

TEXT = "# Shop\n\n- Requests are never retried\n- Use npm\n\n## Other\n\n- See `src/gone.py`\n"
CODE = [{"path": "src/client.py", "quote": "Retry(total=2)"}]
FINDINGS = [
    {"at": "AGENTS.md:3", "problem": "false", "old": "never retried", "new": "retried twice"}
    | {"why": "The client has a retry policy", "evidence": CODE},
    {"at": "AGENTS.md:4", "problem": "filler", "old": "npm", "new": "bun"},
]


@pytest.fixture
def shop(repo):
    repo.write("AGENTS.md", TEXT)
    repo.write("src/client.py", "retry = Retry(total=2)\n")
    repo.write("src/gone.py", "")
    repo.commit()
    return repo


def send(repo, findings=FINDINGS):
    result = repo.json("audit", "--reply", "-", stdin=json.dumps(findings))
    return [one["id"] for one in result["accepted"]]


@pytest.fixture
def agent(tmp_path, monkeypatch):
    """A stand-in for Claude Code. It takes a step, and waits for the file that is returned."""
    go = tmp_path / "go"
    step = {"type": "tool_use", "name": "Grep", "input": {"pattern": "Retry"}}
    source = (
        f"import os, time\nprint({json.dumps(step)!r}, flush=True)\n"
        # It gives up in the end, as Wine cannot stop a program that a launcher has started.
        f"for _ in range(3000): os.path.exists({str(go)!r}) or time.sleep(0.02)\n"
        f"print({json.dumps({'result': json.dumps(FINDINGS)})!r})\n"
    )
    put_program(tmp_path, "claude", source)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    return go


@pytest.mark.parametrize("size", SIZES, ids=str)
async def test_a_correction_takes_one_key_after_its_file_is_adopted(shop, size):
    send(shop)
    async with opened(shop, size) as ui:
        await ui.see("Corrections to AGENTS.md (2)")
        await ui.see("Requests are never retried twice")
        assert "retry policy" in ui.screen
        await ui.press("a")
        await ui.see("Adopt first?")
        await ui.see("pending")
        assert shop.read("AGENTS.md") == TEXT
        await ui.press("enter")
        await ui.see("Approved")
        await ui.press("e", *["backspace"] * 3, *"pnpm", "enter", "a")
        await ui.see("nothing to review")
    shop.ok("render")
    assert "- Requests are retried twice\n- Use pnpm\n" in shop.read("AGENTS.md")


async def test_several_are_approved_at_once_without_those_that_cannot_be(shop):
    shop.ok("bootstrap", "--yes")
    reports = {"at": "AGENTS.md:9", "problem": "filler", "old": "See"}
    retried, npm, report = send(shop, [*FINDINGS, reports])
    shop.ok("edit", shop.id_of("Use npm"), "--text", "Use yarn")
    async with opened(shop) as ui:
        await ui.press("j")
        await ui.see("“npm” is no longer in AGENTS.md")
        await ui.press("ctrl+a", "a")
        await ui.see("skipping 2")
        await ui.see("First skipped: “npm” is no longer")
        assert list(map(shop.status, (retried, npm, report))) == ["resolved", *["proposed"] * 2]
        await ui.press("u")
        assert shop.status(retried) == "proposed"


async def test_a_request_is_copied_for_a_finding_or_a_section(shop):
    shop.ok("bootstrap", "--yes")
    shop.git("rm", "src/gone.py")
    shop.commit()
    async with opened(shop) as ui:
        controller = ui.app.controller
        await ui.see("Stale references")
        await ui.press("y")
        await ui.until(lambda: controller.copied)
        assert "|stale-reference: " in controller.copied
        assert "|- See `src/gone.py`" in controller.copied
        assert "Use npm" not in controller.copied
        await ui.go("files")
        await ui.press("C")
        await ui.see("for “AGENTS.md”")
        await ui.press("enter")
        await ui.until(lambda: "Use npm" in controller.copied)


async def test_an_agent_runs_while_verdicts_go_on(shop, agent):
    shop.ok("bootstrap", "--yes")
    proposal = shop.new("learn", "Write tests")
    async with opened(shop) as ui:
        await ui.press("C")
        await ui.press(next(x for x in ui.lines if "Run claude" in x).split("  Run")[0][-1])
        await ui.see("claude is sent about")
        await ui.press("enter")
        await ui.see("step 1, Grep Retry")
        await ui.press("a")
        assert shop.status(proposal) == "active"
        agent.touch()
        await ui.see("claude is done: 2 findings")
        await ui.see("Corrections to AGENTS.md (2)")
        await ui.until(lambda: "auditing" not in ui.lines[0])
        await ui.find("Requests are")
        await ui.see("Last audited")


async def test_an_agent_can_be_stopped(shop, agent):
    shop.ok("bootstrap", "--yes")
    async with opened(shop) as ui:
        await ui.press("C")
        await ui.press(next(x for x in ui.lines if "Run claude" in x).split("  Run")[0][-1])
        await ui.see("claude is sent about")
        await ui.press("enter")
        await ui.see("Grep Retry")
        await ui.press("C", "enter")
        await ui.see("claude was stopped")
    assert shop.json("inbox") == []
