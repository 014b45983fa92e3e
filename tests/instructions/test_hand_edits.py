import pytest

from tests.support import END

ADOPTED = (
    "# Guide\n\n## Style\n\n- Indent with tabs.\n- Wrap at 80 columns.\n\n## Tests\n\nRun all.\n"
)


@pytest.fixture
def rendered(repo):
    repo.write("AGENTS.md", ADOPTED)
    repo.ok("bootstrap", "--yes")
    repo.ok("learn", "Use pnpm for scripts", "--approve")
    repo.ok("decide", "Use SQLite", "--why", "Durable", "--approve")
    repo.ok("render")
    return repo


EDITS = {
    "adopted entry reworded": ("at 80 columns", "at 100 columns"),
    "adopted entry rewritten": ("- Indent with tabs.", "- Four spaces, always."),
    "adopted entry deleted": ("- Indent with tabs.\n", ""),
    "bullet added": ("tabs.\n", "tabs.\n- Sort the imports.\n"),
    "paragraph added": ("Run all.\n", "Run all.\n\nThen look at the coverage.\n"),
    "heading renamed": ("## Style", "## Code style"),
    "first heading renamed": ("# Guide", "# Handbook"),
    "shared entry reworded": ("pnpm for scripts", "pnpm 9 for scripts"),
    "reason reworded": ("Why: Durable", "Why: Durable and simple"),
    "shared entry added": ("for scripts\n", "for scripts\n- Pin the Node version\n"),
}


@pytest.mark.parametrize("verdict", ["approve", "reject"])
@pytest.mark.parametrize("edit", EDITS)
def test_a_hand_edit_is_a_proposal_and_stays_in_its_file(rendered, edit, verdict):
    repo, original = rendered, rendered.read("AGENTS.md")
    repo.replace("AGENTS.md", *EDITS[edit])
    edited, before = repo.read("AGENTS.md"), repo.snapshot()
    assert repo.run("render", "--check").code == 1
    repo.run("render", "--diff")
    assert repo.snapshot() == before
    for _ in range(2):
        assert repo.run("render").code == 1
    (item,) = repo.json("inbox")
    assert "AGENTS.md by hand" in item["detail"]
    assert repo.read("AGENTS.md") == edited
    repo.ok(verdict, item["id"])
    repo.ok("render")
    assert repo.read("AGENTS.md") == (edited if verdict == "approve" else original)
    repo.ok("render", "--check")
    assert repo.json("inbox") == []


def test_an_old_version_that_git_cannot_explain_is_asked_about(rendered):
    old = rendered.read("AGENTS.md")
    rendered.ok("supersede", rendered.id_of("tabs"), "Indent with spaces.")
    rendered.ok("learn", "Newer", "--approve")
    rendered.ok("render")
    new = rendered.read("AGENTS.md")
    rendered.write("AGENTS.md", old)
    assert (rendered.run("render").code, rendered.read("AGENTS.md")) == (1, old)
    rendered.ok("reject", *(item["id"] for item in rendered.json("inbox")))
    rendered.ok("render")
    assert (rendered.read("AGENTS.md"), rendered.json("inbox")) == (new, [])


def test_other_files_are_written_while_an_edit_waits(rendered):
    rendered.replace("GEMINI.md", END, f"\n- Gemini's own note\n{END}")
    rendered.ok("learn", "Newer", "--approve")
    assert rendered.run("render").code == 1
    assert "Newer" in rendered.read("AGENTS.md")


def test_a_secret_typed_into_the_block_never_reaches_the_store(rendered):
    token = "ghp_" + "a1B2c3" * 6
    rendered.replace("AGENTS.md", "tabs.\n", f"tabs.\n- Log in with {token}\n")
    message = rendered.refused("render")
    assert "secret" in message
    assert token not in message


def test_another_tools_block_inside_ours_is_stepped_around(rendered):
    theirs = "<!-- gitnexus:start -->\nTheirs\n<!-- gitnexus:end -->\n"
    rendered.replace("AGENTS.md", END, theirs + END)
    rendered.ok("learn", "Newer", "--approve")
    rendered.ok("render")
    assert theirs in rendered.read("AGENTS.md")
    assert rendered.json("inbox") == []


def test_several_edits_side_by_side_each_keep_their_place(rendered):
    rendered.replace("AGENTS.md", "80 columns.\n\n## Tests", "99 columns.\n- New.\n\n## Checks")
    edited = rendered.read("AGENTS.md")
    assert rendered.run("render").code == 1
    rendered.ok("approve", *(item["id"] for item in rendered.json("inbox")))
    rendered.ok("render")
    assert rendered.read("AGENTS.md") == edited
