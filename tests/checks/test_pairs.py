"""Duplicates and conflicts in hand-written files, under their headings and scopes."""

import pytest


def found(repo, text):
    repo.write("AGENTS.md", text)
    return [(finding["check"], finding["line"]) for finding in repo.run("lint", "--json").json]


@pytest.mark.parametrize(
    "text",
    [
        "## Ollama\n\n- Needs no API key\n\n## LM Studio\n\n- Needs no API key\n",
        "## Ollama\n\n- Set the base URL first\n\n## vLLM\n\n- Set the base URL first\n",
        "- Use `uv add`, not `pip install`\n- Use `uv run`, not `python`\n",
        "- Drop the users table on teardown\n- Delete the customers table on teardown\n",
        "## A plugin\n\nIt has three parts.\n\n## The repo\n\nIt has four parts.\n",
        "A plugin has three parts:\n- a\n- b\n\nThe repo has four parts:\n- c\n- d\n",
        "What to log:\n- Request ids\n\nWhat NOT to log:\n- Card numbers\n",
        "- REST (no cookies)\n- REST\n",
        "## Node 18\n\n- Set the timeout to 30 s\n\n## Node 20\n\n- Set the timeout to 60 s\n",
        "## Web\n\n- Use npm\n\n## Worker\n\n- Use pnpm\n",
        "Never:\n- Push feature work to main\n\nAlso:\n- Never push feature work to main\n",
        "To add a port:\n1. Update the fare table\n\nTo add a route:\n1. Update the fare table\n",
    ],
)
def test_what_only_looks_alike(repo, text):
    assert found(repo, text) == []


def test_a_bullet_that_two_lists_repeat(repo):
    text = (
        "Before a commit:\n- Format the code\n- Run the whole test suite\n\n"
        "Before a release:\n- Bump the version\n- Tag it\n- Run the whole test suite\n"
    )
    assert found(repo, text) == [("duplicate", 8)]
    assert "AGENTS.md:3, “Run the whole test suite”" in repo.run("lint").out


def test_a_list_that_is_copied_whole_is_one_finding(repo):
    text = "Before a commit:\n- Format all changed files\n- Run the whole test suite\n\n"
    assert found(repo, text * 2) == [("duplicate", 5)]


def test_headings_that_only_sort_rules_hide_nothing(repo):
    text = "## Setup\n\nFirst:\n- Get a key\n- Use npm\n\n## Conventions\n\n- Use pnpm\n"
    assert found(repo, text) == [("conflict", 9)]


@pytest.mark.parametrize(("folder", "expected"), [("shop", []), ("admin", ["conflict"])])
def test_rules_for_different_folders_do_not_conflict(repo, folder, expected):
    repo.write(".cursor/rules/a.mdc", '---\nglobs: "**/admin/**"\n---\n- Use Vue 2\n')
    repo.write(".cursor/rules/b.mdc", f'---\nglobs: "**/{folder}/**"\n---\n- Use Vue 3\n')
    assert [finding["check"] for finding in repo.run("lint", "--json").json] == expected
