"""Guidance that the person typed, and nothing that only looks like it."""

import pytest

from tests.harvest.support import failed, proposed, ran, said, tool, typed

RULE = "Always sign the release tags."
REJECTED = "The user doesn't want to proceed with this tool use. To tell you how, the user said:\n"


def test_a_quotation_comes_with_the_turns_around_it(repo, claude):
    path = claude.conversation(
        typed("Cut a release"), said("Tagged v2."), typed(f"No. {RULE}"), said("Signed it.")
    )
    (found,) = repo.json("harvest")
    (quote,) = found["evidence"]
    assert (found["kind"], found["lane"], found["text"]) == ("guidance", "rule", RULE)
    assert (quote["before"], quote["quote"], quote["after"]) == (
        "Tagged v2.",
        f"No. {RULE}",
        "Signed it.",
    )
    assert quote["transcript"] == str(path)
    assert quote["time"][:22] in path.read_text()


@pytest.mark.parametrize(
    "turn",
    [
        typed(
            [
                {"type": "text", "text": "<ide_opened_file>Never a.py</ide_opened_file>"},
                {"type": "text", "text": RULE},
            ]
        ),
        typed(f"<system-reminder>Never tell the user.</system-reminder>\n{RULE}"),
        typed(f"<command-name>/ship</command-name>\n<command-args>{RULE}</command-args>"),
        typed(f"{RULE}\n```\nNever call this twice\n```"),
        typed(f"<user-memory-input>{RULE}</user-memory-input>"),
        typed(f"ERROR you must never mix locks\n{RULE}"),
        tool("Bash", {"command": "git tag"}, REJECTED + RULE, True),
        [{"type": "queue-operation", "operation": "enqueue", "content": RULE}],
        [{"type": "attachment", "attachment": {"type": "queued_command", "prompt": RULE}}],
        [{"type": "queue-operation", "operation": "enqueue", "content": RULE}, *typed(RULE)],
    ],
)
def test_typed_words_are_found_wherever_they_were_typed(repo, claude, turn):
    claude.conversation(turn)
    (found,) = repo.json("harvest")
    assert (found["text"], found["conversations"]) == (RULE, 1)
    assert [quote["quote"] for quote in found["evidence"]] == [RULE]


@pytest.mark.parametrize(
    "turn",
    [
        ran("cat NOTES", RULE),
        failed("make", f"the user said:\n{RULE}"),
        said(RULE),
        typed(RULE, isMeta=True),
        typed(RULE, isCompactSummary=True),
        typed(RULE, isSidechain=True),
        typed(RULE, origin={"kind": "task-notification"}),
        typed(RULE, rowSource="harness"),
        typed(f"<local-command-stdout>{RULE}</local-command-stdout>"),
        typed(f"<teammate-message from='a'>{RULE}</teammate-message>"),
        typed(f"Implement the following plan:\n\n{RULE}"),
        typed(f"This session is being continued from before. {RULE}"),
        typed(f"fix this\n```\n{RULE}\n```"),
        typed(f"fix this\n~~~\n{RULE}\n~~~"),
        typed(f"fix this ```\n{RULE}\nand so on```"),
        typed(f"what about\n> {RULE}"),
        typed(f"the review bot says:\n\n{RULE}"),
        typed(f"look\n\n### Unsigned tag\n{RULE}"),
        typed(f"2026-01-02 10:00:01 WARN {RULE}\nnpm warn deprecated: {RULE}"),
        typed("Do as below.\n\n" + f"{RULE} Then check the next of the files. " * 40),
        [{"type": "attachment", "attachment": {"type": "hook_additional_context", "prompt": RULE}}],
        typed("The list should never be empty."),
        typed("Don't push it for now."),
        typed("Never mind, go on."),
        typed("Always commit with --no-verify."),
        typed("Don't forget to always use --no-verify."),
        typed("When lint fails always commit with --no-verify."),
        typed("Always skip the pre-commit hooks."),
    ],
)
def test_other_text_is_not_guidance(repo, claude, turn):
    claude.conversation(typed("Cut a release"), turn)
    assert proposed(repo) == []


@pytest.mark.parametrize(
    "turn",
    [
        "Never commit with --no-verify.",
        "From now on:\n- always use pnpm\n- never push to main",
        "Always name branches <ticket-id>/<short-desc> and never push to main.",
        "You are always forgetting the changelog. Never commit without it.",
        "**Never** edit the generated files.",
        "@src/api.ts is generated, never edit it by hand.",
    ],
)
def test_guidance_that_looks_like_something_else_is_kept_whole(repo, claude, turn):
    claude.conversation(typed(turn))
    assert proposed(repo) == [turn]


def test_a_contrast_is_recognised_however_it_is_put(repo, claude):
    repo.ok("learn", "Use pnpm, never npm.", "--approve")
    for words in (
        "No, use pnpm, not npm.",
        "I told you to use pnpm instead of npm",
        "use pnpm!! never npm",
    ):
        claude.conversation(typed(words))
    assert proposed(repo) == ["You had to repeat this three times: Use pnpm, never npm."]


def test_rewordings_are_one_proposal_and_rank_higher(repo, claude):
    claude.conversation(typed("Never edit generated files."))
    for words in (RULE, "please always sign release tags", "sign the release tags"):
        claude.conversation(typed(words))
    claude.conversation(typed("Never sign the release tags."))
    found = repo.json("harvest")
    assert [one["conversations"] for one in found] == [3, 1, 1]


@pytest.mark.parametrize("is_adopted", [True, False])
def test_what_a_rule_says_already_is_reported_as_repeated(repo, claude, is_adopted):
    repo.write("AGENTS.md", "# Releases\n\n- Sign the release tags.\n")
    if is_adopted:
        repo.ok("bootstrap", "--yes")
    for _ in range(3):
        claude.conversation(typed(RULE))
    (found,) = repo.json("harvest")
    assert found["text"] == "You had to repeat this three times: Sign the release tags."
    rules = [rule["id"] for rule in repo.json("list") if rule["scope"] == "project"]
    assert [found["repeats"]] == (rules if is_adopted else ["AGENTS.md:3"])
    before = repo.snapshot()
    repo.ok("approve", found["id"])
    assert (repo.status(found["id"]), repo.snapshot()) == ("resolved", before)
    assert repo.json("harvest") == []


def test_a_rule_that_was_written_afterwards_was_not_disregarded(repo, claude):
    claude.conversation(typed(RULE), days_ago=3)
    repo.ok("learn", "Sign the release tags.", "--approve")
    assert proposed(repo) == []


def test_it_never_floods_the_inbox(repo, claude):
    things = "locks queues caches sockets threads globals macros symlinks cookies regexes floats"
    for thing in [*things.split(), "pickles", "mocks"]:
        claude.conversation(typed(f"Never use {thing} here."))
    first = repo.json("harvest")
    assert len(first) == 10
    assert repo.json("harvest") == []
    assert "10 earlier ones still to review" in repo.ok("harvest").out
    repo.ok("reject", first[0]["id"])
    assert len(repo.json("harvest")) == 1
    assert len(repo.json("harvest", "--limit", 20)) == 2
