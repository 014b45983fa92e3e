"""Each layout of Markdown memory, found unaided and read with its headings."""

import json

import pytest

from tests.sources.support import assert_fields, entries, import_twice, log_text, the
from tests.tui.driver import opened

FILES = {
    ".serena/memories/suggested_commands.md": "- Test: `make test`\n- Lint: `make lint`\n",
    "memory-bank/techContext.md": "# Tech\n\n## Database\n\nPostgres 16, with one schema.\n",
    "memory-bank/activeContext.md": "# Active\n\nWe are half way through the fares.\n",
    "tasks/lessons.md": """# Lessons

This file is updated after each correction.

- Run the migration twice.
- Never trust the kiosk's clock.

## 2026-03-04: Lost bookings
- Mistake: the queue was in memory.
- Rule: queue in Postgres.

## Refunds
### Problem
They were paid twice.
### Fix
Use the booking's id as the key.
""",
    ".learnings/LEARNINGS.md": """# Learnings

Corrections and insights.

---

## [LRN-20260204-001] correction

**Logged**: 2026-02-04T06:31:30Z
**Status**: pending
**Area**: docs

### Summary
Keep issues short.

### Details
Nobody read the long one.

### Suggested Action
Use the template.

### Metadata
- Source: user_feedback
- Tags: issues, style

---

## [LRN-20260204-001] knowledge_gap
### Summary
The sandbox has no DNS.
""",
    ".learnings/ERRORS.md": (
        "# Errors\n\n## [ERR-20260205-001] npm\n**Status**: resolved\n### Summary\nA stale lock.\n"
    ),
    ".jules/bolt.md": (
        "## 2025-02-19 - [Parallel reads]\n**Learning:** Awaits in a loop add up.\n"
        "**Action:** Gather them.\n"
    ),
    "MEMORY.md": "# Memory\n\n## Staging\n- Safe to wipe\n\n## Preview\n- Safe to wipe\n",
    ".claude/memory/tone.md": "---\nname: Tone\ntype: user\n---\nLikes short answers.\n",
    ".claude/agent-memory/reviewer/style.md": "Wants early returns.\n",
    "docs/adr/0001-use-sqlite.md": (
        "# 1. Use SQLite\n\nDate: 2024-01-05\n\n## Status\n\n"
        "Superseded by [2. Use Postgres](0002-use-postgres.md)\n\n"
        "## Context\n\nOne server.\n\n## Decision\n\nBookings live in SQLite.\n"
    ),
    "docs/adr/0002-use-postgres.md": (
        "---\nstatus: accepted\n---\n# Use Postgres\n\n## Context and Problem Statement\n\n"
        "Two servers write.\n\n## Decision Outcome\n\nBookings live in Postgres.\n\n"
        "### Consequences\n\nBackups change.\n"
    ),
    "docs/adr/README.md": "# Decisions\n\nCopy the template.\n",
    "docs/adr/template.md": "# N. Title\n\n## Status\n\n## Decision\n",
}
COUNT = 16


@pytest.fixture
def filled(repo):
    for name, text in FILES.items():
        repo.write(name, text)
    return repo


def test_every_layout_is_found_and_only_read(filled):
    before = filled.files()
    report = import_twice(filled)
    assert (report["added"], len(report["sources"])) == (COUNT, 9)
    assert "activeContext.md" in report["notices"][0]
    assert filled.files() == before
    assert {entry["status"] for entry in filled.json("list")} == {"proposed"}


def test_topics_keep_their_headings_and_short_lists_stay_whole(filled):
    filled.ok("import")
    assert_fields(the(filled, "make lint"), title="Suggested commands", lane="fact")
    assert "make test" in the(filled, "make lint")["text"]
    assert_fields(the(filled, "one schema"), title="Tech > Database")
    wipes = [entry["title"] for entry in entries(filled) if entry["text"] == "Safe to wipe"]
    assert wipes == ["Staging", "Preview"]
    assert "Staging: Safe to wipe" in filled.ok("recall", "wipe staging").out
    assert "Staging: Safe to wipe" in filled.ok("list").out


def test_a_lesson_is_a_bullet_or_a_whole_story(filled):
    filled.ok("import", "tasks/lessons.md")
    assert filled.texts("list", "rule") == [
        "Run the migration twice.",
        "Never trust the kiosk's clock.",
        "- Mistake: the queue was in memory.\n- Rule: queue in Postgres.",
        "### Problem\nThey were paid twice.\n### Fix\nUse the booking's id as the key.",
    ]
    assert the(filled, "Mistake")["created"].startswith("2026-03-04")


def test_journal_records_are_read_field_by_field(filled):
    filled.ok("import")
    assert_fields(
        the(filled, "Keep issues short"),
        text="Keep issues short.\n\n### Suggested Action\nUse the template.",
        lane="rule",
        why="Nobody read the long one.",
        tags=["docs", "issues", "style"],
    )
    assert_fields(the(filled, "no DNS"), lane="fact")
    assert_fields(the(filled, "stale lock"), status="deprecated")
    assert_fields(
        the(filled, "Gather"),
        lane="heuristic",
        text="Gather them.",
        title="Parallel reads",
        why="Awaits in a loop add up.",
    )


def test_the_state_of_the_work_is_read_when_named_and_stays(filled):
    filled.ok("import", "memory-bank/activeContext.md")
    assert filled.texts("list") == ["We are half way through the fares."]
    filled.ok("import")
    assert the(filled, "half way")["status"] == "proposed"


def test_decision_records_bring_their_why_status_and_supersession(filled):
    filled.ok("import", "docs/adr")
    old, new = entries(filled)
    assert_fields(old, lane="decision", title="Use SQLite", why="One server.", status="superseded")
    assert_fields(new, text="Bookings live in Postgres.", why="Two servers write.")
    assert (old["superseded_by"], new["supersedes"]) == (new["id"], old["id"])
    assert new["description"] == "Accepted in docs/adr/0002-use-postgres.md"
    assert old["created"].startswith("2024-01-05")


def test_a_later_record_replaces_an_approved_one_on_approval(filled):
    filled.ok("import", "docs/adr")
    filled.ok("approve", old := filled.id_of("Postgres"))
    filled.write(
        "docs/adr/0003-shard.md",
        "# ADR-3: Shard\n\n- **Status:** Accepted\n- **Supersedes:** ADR-0002\n\n"
        "## Decision\n\nOne database a port.\n",
    )
    filled.write("docs/adr/0004-no.md", "# Mongo\n\nStatus: rejected\n\nUse Mongo.\n")
    filled.ok("import", "docs/adr")
    assert (filled.status(old), the(filled, "Mongo")["status"]) == ("active", "deprecated")
    filled.ok("approve", filled.id_of("a port"))
    assert filled.status(old) == "superseded"


def test_a_long_decision_is_cut_between_paragraphs_and_says_so(repo):
    body = "\n\n".join(f"Paragraph {n} " + "word " * 60 + "end." for n in range(9))
    repo.write("docs/decisions/7-long.md", f"# Long\n\n## Decision\n\n{body}\n")
    repo.ok("import")
    assert repo.texts("list")[0].endswith("end.\n\nThe rest is in docs/decisions/7-long.md.")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: "\n" + text.replace("\n\n", "\n \n\n") + "\n\n",
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(filled, save):
    filled.ok("import")
    for name, text in FILES.items():
        filled.write(name, save(text))
    assert_fields(filled.json("import"), known=COUNT, change=None)


def test_names_are_found_in_any_letter_case(repo):
    repo.write(".Jules/Palette.MD", FILES[".jules/bolt.md"].replace("Action", "ACTION"))
    repo.write("Docs/ADR/0001-a.md", "# A\n\n## STATUS\n\nACCEPTED\n\n## DECISION\n\nDo it.\n")
    repo.ok("import")
    assert repo.texts("list") == ["Gather them.", "Do it."]


def test_any_markdown_file_is_read_only_when_named(repo):
    repo.write("notes/ops.md", "# Ops\n\nTo restart:\n\n```\n# as root\nsv up\n```\n\n- Be calm\n")
    assert "bootstrap" in repo.refused("import", "notes")
    assert "instruction file" in repo.refused("import", repo.write("AGENTS.md", "- A rule\n"))
    import_twice(repo, "notes/ops.md")
    assert repo.texts("list") == ["To restart:\n\n```\n# as root\nsv up\n```", "Be calm"]


def test_a_file_that_cannot_be_read_is_named_and_retires_nothing(filled):
    filled.ok("import")
    filled.write(".jules/bolt.md", b"\x89PNG\0" + b"x" * 99)
    result = filled.run("import")
    assert result.code == 1 and "bolt.md: it holds a NUL" in result.err
    assert the(filled, "Gather")["status"] == "proposed"


def test_links_out_of_the_repo_are_not_followed(repo, tmp_path):
    secret = repo.write("../outside/diary.md", "Dear diary.\n")
    (repo.root / ".jules").symlink_to(secret.parent)
    (repo.root / "MEMORY.md").symlink_to(secret)
    assert repo.json("import")["sources"] == []


def test_memory_that_git_ignores_is_private(filled):
    filled.write(".gitignore", ".serena/\n")
    assert "Serena" in filled.ok("import").err
    assert "make lint" not in log_text(filled)


def test_an_ignored_file_among_shared_ones_is_left_out(filled):
    filled.write(".gitignore", "scratch/\n")
    filled.write(".claude/agent-memory/reviewer/scratch/today.md", "Not for the team\n")
    assert "1 file that git ignores" in filled.ok("import").err
    assert "Not for the team" not in log_text(filled) and "early returns" in log_text(filled)


def test_lessons_in_any_language_and_records_named_by_date(repo):
    story = "**Kontext:** Es war kaputt.\n\n**Regel:** Erst testen."
    repo.write("tasks/lessons.md", f"## Tests\n\n{story}\n\n## 2026-01-02\n- One\n- Two\n")
    repo.write(
        "memory-bank/decisionLog.md", "## Decision\n\nUse axios\n\n## Rationale\n\nLess code\n"
    )
    old = "# ADR-2026-07-11-old: Poll\n\n**Status:** superseded by\nADR-2026-07-28-new\n\nPoll it."
    repo.write("docs/decisions/2026-07-11-old.md", old)
    repo.write("docs/decisions/2026-07-28-new.md", "# Push\n\nPush it.")
    repo.ok("import")
    assert repo.texts("list", "rule") == [story, "One", "Two"]
    assert the(repo, "axios")["why"] == "Less code"
    assert_fields(the(repo, "Poll it"), title="Poll", superseded_by=repo.id_of("Push it"))


def test_gemini_memory_of_this_repo_is_private(repo, homes):
    home = homes["HOME"] / ".gemini"
    projects = {str(repo.root / "web"): "web", "/somewhere/else": "else"}
    repo.write(home / "projects.json", json.dumps({"projects": projects}))
    for name in projects.values():
        repo.write(home / f"tmp/{name}/memory/MEMORY.md", f"- A note on {name}\n")
    assert "is private" in repo.ok("import").err
    import_twice(repo, "--private")
    assert_fields(*entries(repo), text="A note on web", actor="gemini", scope="private")


def test_geminis_list_of_projects_is_read_like_any_settings(repo, homes):
    home = homes["HOME"] / ".gemini"
    for name in ("listed", "marked"):
        repo.write(home / f"tmp/{name}/memory/MEMORY.md", f"- It is {name}\n")
    repo.write(home / "tmp/marked/.project_root", f"{repo.root}\r\n".encode("utf-16"))
    repo.write(home / "projects.json", "[" * 100_000)
    repo.ok("import", "--private")
    assert repo.texts("list") == ["It is marked"]
    repo.write(home / "projects.json", json.dumps({"Projects": {str(repo.root): "listed"}}))
    repo.ok("import", "--private")
    assert set(repo.texts("list")) == {"It is marked", "It is listed"}


def test_codex_memory_is_read_for_this_repo_only(repo, homes):
    def group(name, cwd):
        return (
            f"# Task Group: {name}\nscope: all\napplies_to: cwd={cwd}; reuse_rule=safe\n\n"
            "## Task 1: Mend it\n### rollout_summary_files\n- rollout_summaries/a.md\n"
            f"### keywords\n- a, b\n\n## Reusable knowledge\n- {name} are cached [Task 1]\n\n"
        )

    folder = homes["CODEX_HOME"] / "memories"
    repo.write(folder / "MEMORY.md", group("Fares", repo.root) + group("Maps", f"{repo.root}-2"))
    summary = "## User preferences\n- Ask first\n\n## What's in Memory\n- Maps: a, b\n"
    repo.write(folder / "memory_summary.md", summary)
    repo.write(folder / "raw_memories.md", "- Maps, raw\n")
    repo.write(folder / "extensions/ad_hoc/notes/a.md", "Call me Sam.\n")
    assert "1 task group" in import_twice(repo, "--private")["notices"][0]
    assert set(repo.texts("list")) == {"Fares are cached", "Ask first", "Call me Sam."}
    assert the(repo, "Ask first")["lane"] == "preference"


async def test_the_first_run_offers_them_after_adoption(filled):
    filled.write("AGENTS.md", "- Sign every tag\n")
    async with opened(filled) as ui:
        await ui.press("B")
        await ui.see("Adopt 1 of")
        await ui.press("enter")
        await ui.see("What bootstrap will change")
        await ui.press("enter")
        await ui.see("Serena in .serena/memories")
        await ui.press("enter")
        await ui.see("Connect agents")
        await ui.press("escape", "i")
        await ui.see("Proposed from Lessons (4)")
        await ui.see("14 to review")
    assert len(entries(filled)) == COUNT + 1
