"""Threads, comments and observations in the app."""

import json

import pytest

from tests.review.test_worktrees import add_worktree
from tests.support import days_ago
from tests.tui.driver import SIZES, opened


def in_order(screen, *words):
    places = [screen.index(one) for one in words]
    return places == sorted(places)


@pytest.mark.parametrize("size", SIZES)
async def test_an_open_question_stays_in_view_above_any_number_of_updates(repo, size):
    thread = repo.new("thread", "open", "Season fares", "--handoff", "A long story. " * 40)
    repo.ok("note", "blocked", "Which [/b] currency?", "--thread", thread)
    for number in range(14):
        repo.ok("thread", "add", thread, f"Step {number} is done")
    async with opened(repo, size) as ui:
        await ui.go("thread")
        assert in_order(ui.screen, "1 open question", "Blocked · Dev", "Handoff")
        assert "Which [/b] currency?" in ui.screen.partition("Blocked · Dev")[2]
        await ui.press("l", "G")
        assert "Update · Dev" in ui.screen and "Step 13" in ui.screen


async def test_a_thread_reads_as_a_conversation_with_answers_pins_and_links(sample):
    async with opened(sample, (200, 60)) as ui:
        await ui.go("thread")
        pane = "\n".join(line.plain for line in ui.app.screen.browser.detail._lines)
    assert in_order(
        pane,
        *(
            "one row a ticket",
            "Handoff",
            "Update",
            "booking fee",
            "Answer · you",
            "if we cancelled",
        ),
        *("Assumption", "Done", "Pins", "Leave the bookings table", "Spawned: Tell passengers"),
    )
    assert pane.count("if we cancelled") == 1


async def test_the_list_says_which_threads_are_blocked_or_idle(repo):
    repo.load({"lane": "thread", "text": "Old PDFs", "created": days_ago(20)})
    asking, waiting, queue = (repo.new("thread", "open", t) for t in ("Fares", "Maps", "Queue"))
    repo.ok("note", "blocked", "Which currency?", "--thread", asking)
    repo.ok("thread", "link", waiting, queue, "--as", "blocked_by")
    async with opened(repo) as ui:
        await ui.go("thread")
        groups = ("Blocked (2)", "Maps · waits for Queue", "Active (1)", "Idle (1)", "Old PDFs")
        assert in_order(ui.screen, *groups)
        assert "1 ?" in next(line for line in ui.lines if "> Threads" in line)[:24]
        repo.ok("thread", "close", queue)
        await ui.see("Blocked (1)")


async def test_keys_add_a_note_answer_link_and_close(repo):
    other = repo.new("thread", "open", "Move the queue")
    thread = repo.new("thread", "open", "Season fares")
    question = repo.new("note", "blocked", "Which currency?", "--thread", thread)
    async with opened(repo) as ui:
        await ui.go("thread")
        await ui.press("n")
        await ui.type("Ask finance")
        await ui.press("enter", "A")
        await ui.type("Euros")
        await ui.press("enter")
        assert in_order(ui.screen, "Answer · Dev", "Update · Dev") and "Season" in ui.cursor_row
        await ui.press("A")
        assert "no open question" in ui.screen
        await ui.press("L", "enter", "b")
        assert "Blocked by: Move the queue" in ui.screen
        await ui.press("r")
    shown = repo.json("show", thread)
    assert [note["text"] for note in shown["notes"]] == ["Which currency?", "Ask finance"]
    assert (shown["status"], shown["links"][0]["target"]) == ("resolved", other)
    assert (repo.status(question), repo.texts("list", "thread")) == ("resolved", ["Move the queue"])


async def test_a_worktrees_thread_is_read_answered_and_closed_from_the_main_checkout(repo):
    repo.ok("remember", "Sailings leave hourly")
    repo.commit()
    tree = add_worktree(repo, "fares")
    thread = tree.new("thread", "open", "Season fares")
    tree.ok("thread", "add", thread, "The table exists")
    tree.ok("note", "blocked", "Which currency?", "--thread", thread)
    async with opened(repo) as ui:
        await ui.see("Threads")
        await ui.go("thread")
        assert in_order(ui.screen, "Blocked (1)", "Update · Dev · fares", "The table exists")
        await ui.press("A")
        await ui.type("Euros")
        await ui.press("enter")
        assert "Active (1)" in ui.screen
        await ui.press("r")
    assert "Euros" in tree.ok("recall").out
    assert tree.status(thread) == "resolved"


async def test_a_pin_that_has_ended_is_folded_away(repo):
    thread = repo.new("thread", "open", "Season fares")
    repo.ok("pin", "Leave billing alone", "--on", f"thread:{thread}")
    repo.ok("thread", "close", thread)
    async with opened(repo) as ui:
        await ui.go("pin")
        assert "Ended (1)" in ui.screen and "Active (" not in ui.screen


@pytest.mark.parametrize("name", [".beads/issues.jsonl", "elsewhere.jsonl"])
async def test_recent_issues_come_first_with_their_titles_which_can_be_searched(repo, name):
    issues = (
        {
            "id": f"bd-{n}",
            "title": "Tide tables" if n == 7 else f"Task {n}",
            "status": "closed" if n == 120 else "in_progress",
            "comments": [{"author": "ann", "text": f"Remark {n}", "created_at": days_ago(130 - n)}],
        }
        for n in range(1, 121)
    )
    repo.ok("import", repo.write(name, "".join(json.dumps(one) + "\n" for one in issues)))
    repo.ok("comment", "bd-50", "[context] finding: back again")
    expected = ("bd-50 · in progress · Task 50", "bd-120 · closed · Task 120", "bd-119")
    async with opened(repo) as ui:
        await ui.go("comment")
        assert in_order(ui.screen, *expected)
        await ui.press("o", "n")
        assert "by newest" in ui.screen and in_order(ui.screen, *expected)
        await ui.press("o", "o", "g")
        assert in_order(ui.screen, "by oldest", "bd-1 ", "bd-2 ")
        await ui.press("/")
        await ui.type("tide")
        assert "Remark 7" in ui.cursor_row and "bd-119" not in ui.screen
        await ui.press("enter", "n")
        await ui.type("High water")
        await ui.press("enter")
    assert repo.json("show", repo.id_of("High water"))["issue"] == "bd-7"
    assert "Remark 7" in repo.texts("search", "tide tables")


async def test_observations_stand_in_the_order_of_their_suite_and_say_if_they_are_approved(repo):
    repo.ok("observe", "Pay is last", "--suite", "checkout", "--position", "10")
    repo.ok("observe", "The map loads", "--suite", "checkout", "--position", "2", "--approve")
    repo.ok("observe", "Sign in first", "--suite", "checkout", "--position", "0")
    async with opened(repo) as ui:
        await ui.go("observation")
        rows = []
        for _ in range(3):
            rows.append(ui.cursor_row)
            await ui.press("j")
    assert [row.split()[1] for row in rows] == ["#0", "#2", "#10"]
    assert ["approved" in row for row in rows] == [False, True, False]
    assert ["unverified" in row for row in rows] == [True, False, True]


async def test_a_threads_row_counts_its_questions_in_words(repo):
    thread = repo.new("thread", "open", "Fares")
    for question in ("Which currency?", "Which year?"):
        repo.ok("note", "blocked", question, "--thread", thread)
    async with opened(repo, SIZES[0]) as ui:
        await ui.go("thread")
        assert "2 questions · now" in ui.cursor_row


async def test_a_comment_that_is_not_in_the_inbox_is_not_offered_the_inboxs_keys(repo):
    repo.ok("comment", "FB-1", "[context] finding: the tills round down")
    async with opened(repo) as ui:
        await ui.go("comment")
        footer = ui.lines[-1]
    assert "promote" in footer and "edit" in footer
    assert "snooze" not in footer and "resolve" not in footer


async def test_another_step_of_its_suite_is_not_said_to_cover_an_observation(repo):
    steps = ("The dashboard opens on the Matches tab", "Skip hides the card", "Matches tab opens")
    for step in steps:
        repo.ok("observe", step, "--suite", "dashboard")
    async with opened(repo, (200, 50)) as ui:
        await ui.go("observation")
        await ui.press("/")
        await ui.type("dashboard opens on the")
        await ui.press("enter")
        await ui.see("Closest")
        pane = "\n".join(line.plain for line in ui.app.screen.browser.detail._lines)
    assert steps[0] in pane and steps[2] in pane and steps[1] not in pane


async def test_the_message_after_an_answer_names_the_question(repo):
    repo.ok("note", "blocked", "Which currency?")
    async with opened(repo) as ui:
        await ui.press("A")
        await ui.type("Euros")
        await ui.press("enter")
        assert "“Which currency?” · u undoes it" in ui.screen
