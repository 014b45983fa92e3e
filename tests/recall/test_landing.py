"""Where an approved proposal lands, and in what form."""

import pytest

from tests.support import BEGIN, END

REFUNDS = "Mock the payment gateway in refund tests"
RULE = ("learn", REFUNDS)
MISTAKE = ("avoid", REFUNDS, "--why", "It hid a bug", "--instead", "Use the sandbox")
CLOSE = "Call the payment gateway once in refund tests"
FOLDERS = "## Layout\n\n| Folder | Holds |\n|-|-|\n| `pay/` | The payment gateway, refund tests |\n"
STEPS = f"## Releasing\n\n1. {CLOSE}\n2. Tag the commit\n"


def rendered(repo):
    repo.ok("render")
    repo.ok("render", "--check")
    return repo.read("AGENTS.md").removeprefix(f"{BEGIN}\n").removesuffix(f"{END}\n")


def landed(repo, document, command=RULE, flags=("--near-similar",)):
    repo.write("AGENTS.md", document)
    repo.ok("bootstrap", "--yes")
    repo.ok("approve", repo.new(*command), *flags)
    return rendered(repo)


@pytest.mark.parametrize(
    ("before", "added", "after"),
    [
        (f"* {CLOSE}\n", f"* {REFUNDS}\n", "* Use fixtures\n"),
        (f"- {CLOSE}.\n", f"- {REFUNDS}.\n", "- Use fixtures.\n"),
        (f"- Use fixtures\n\n- {CLOSE}\n", f"\n- {REFUNDS}\n", ""),
        (f"1. {CLOSE}\n2. Use fixtures\n", f"3. {REFUNDS}\n", ""),
        (f"1. {CLOSE}\n1. Use fixtures\n", f"1. {REFUNDS}\n", ""),
        (f"{CLOSE}.\n", f"\n{REFUNDS}.\n", "\nUse fixtures.\n"),
        (f"Follow these:\n+ {CLOSE}\n+ Use fixtures\n", f"+ {REFUNDS}\n", ""),
        (f"- **Use fixtures.** They are quick.\n- **{CLOSE}.**\n", f"- **{REFUNDS}.**\n", ""),
        ("- Use fixtures\n", f"- {REFUNDS}\n", f"\n| Kind |\n|-|\n| {CLOSE} |\n"),
    ],
)
def test_a_rule_takes_the_form_of_its_neighbours(repo, before, added, after):
    heading = "## Testing rules\n\n"
    assert landed(repo, heading + before + after) == heading + before + added + after


@pytest.mark.parametrize("flag", ["--title", "--category"])
def test_its_name_becomes_the_bold_lead_in(repo, flag):
    document = f"## Tests\n\n- **Clock:** Use a fake\n- **Calls:** {CLOSE}\n"
    assert landed(repo, document, (*RULE, flag, "Mocks")) == f"{document}- **Mocks:** {REFUNDS}\n"


def test_it_is_wrapped_where_they_are(repo):
    document = f"## Tests\n\n- {CLOSE}, as each call is billed to the\n  shared account.\n"
    long = f"{REFUNDS}, unless the test is about the way in which it times out"
    added = landed(repo, document, ("learn", long)).removeprefix(document)
    assert added.split() == ["-", *f"{long}.".split()]
    assert 70 < max(map(len, added.splitlines())) <= 80


@pytest.mark.parametrize("heading", ["## Avoid", "## What not to do", "## Never\n\n### In tests"])
def test_a_rule_never_lands_where_it_would_read_as_its_opposite(repo, heading):
    assert landed(repo, f"{heading}\n\n- {CLOSE}\n").endswith(f"## Rules\n\n- {REFUNDS}\n")


def test_an_anti_pattern_keeps_its_warning_under_a_heading_that_is_one_rule(repo):
    document = f"## Don't call the gateway\n\n- {CLOSE}\n"
    assert f"- DON'T: {REFUNDS}" in landed(repo, document, MISTAKE, ("--in", "AGENTS.md#2"))


def test_an_anti_pattern_may_land_there(repo):
    document = f"## Avoid\n\n- {CLOSE}\n"
    assert landed(repo, document, MISTAKE).startswith(f"{document}- {REFUNDS}\n  Why:")


@pytest.mark.parametrize("closest", [FOLDERS, STEPS, "## Modules\n\n- `pay/`: refund tests\n"])
def test_it_lands_among_rules_though_reference_or_a_procedure_is_closer(repo, closest):
    rules = "## Conventions\n\n- Sign every tag\n"
    text = landed(repo, f"{rules}\n{closest}", MISTAKE)
    assert text.startswith(f"{rules}- DON'T: {REFUNDS}\n")
    assert text.endswith(closest)


def test_without_a_section_of_rules_it_gets_its_lanes_heading(repo):
    assert landed(repo, FOLDERS, MISTAKE).startswith(f"{FOLDERS}\n## Avoid\n\n- {REFUNDS}")


def test_there_it_takes_the_bullet_and_the_full_stop_of_the_file(repo):
    document = "## Tags\n\n* Sign every tag.\n"
    landed(repo, document)
    repo.ok("approve", repo.new("learn", "Round fares up"), "--near-similar")
    repo.ok("learn", "Be brief", "--approve")
    added = f"* {REFUNDS}.\n* Round fares up.\n* Be brief.\n"
    assert rendered(repo) == f"{document}\n## Rules\n\n{added}"


@pytest.mark.parametrize("heading", ["## Rules", "## RULES", "## 📏 Rules:", "# Rules"])
@pytest.mark.parametrize("flags", [(), ("--path", "**/*.sql")])
def test_a_heading_that_the_file_has_is_not_written_again(repo, heading, flags):
    rules = f"{heading}\n\n1. Sign every tag.\n"
    scope = "In files matching `**/*.sql`: " if flags else ""
    text = landed(repo, f"{rules}\n---\n\n{FOLDERS}", (*RULE, *flags), ())
    assert text == f"{rules}2. {scope}{REFUNDS}.\n\n---\n\n{FOLDERS}"


def test_nor_is_one_in_a_folders_file(repo):
    repo.write("pay/AGENTS.md", "# Pay\n\n### Rules\n\n* Log in cents\n\n### Notes\n\nIt is old.\n")
    repo.ok("bootstrap", "--yes")
    repo.ok(*RULE, "--path", "pay/**", "--approve")
    repo.ok("render")
    assert f"* Log in cents\n* {REFUNDS}\n\n### Notes" in repo.read("pay/AGENTS.md")


def test_nor_one_in_text_that_is_not_adopted(repo):
    repo.write("AGENTS.md", "## Rules\n\n- Sign every tag\n")
    repo.ok(*RULE, "--path", "**/*.sql", "--approve")
    assert [x for x in rendered(repo).split("\n") if "#" in x] == ["## Rules", "## More rules"]


def test_a_rule_in_a_numbered_list_stays_in_step_with_it(repo):
    landed(repo, f"## Rules\n\n1. {CLOSE}\n2. Use fixtures\n3. Be brief\n")
    listed, added = repo.id_of("fixtures"), repo.id_of("Mock")
    repo.ok("deprecate", listed, "--item", "2")
    repo.ok("supersede", added, "Mock the clock")
    assert rendered(repo).endswith("2. Be brief\n3. Mock the clock\n")
    repo.replace("AGENTS.md", "the clock", "the bank")
    repo.ok("render", "--accept-edits")
    assert "Mock the bank" in repo.texts("list")
    repo.ok("deprecate", listed)
    assert rendered(repo).split()[3:] == ["Mock", "the", "bank"]
