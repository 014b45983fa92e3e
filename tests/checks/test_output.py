"""Lint as CI uses it: lines, formats, the baseline, comments and the pre-commit hook."""

import shlex
from pathlib import Path

import pytest
import yaml

from tests.checks.support import add, move, remove

TOKEN = "ghp_" + "a1B2c3" * 6
BASELINE = ".curator-baseline.json"


@pytest.fixture
def stale(repo):
    add(repo, "src/auth.py", "src/old.py", "src/app.py")
    remove(repo, "src/old.py", message="Drop 100% of it")
    move(repo, "src/auth.py", "src/login.py")
    repo.write(
        "AGENTS.md", "# Guide\n\nRead:\n- `src/old.pyi.md/x`\n- `src/old.py`\n\n`src/auth.py`\n"
    )
    return repo


def lines(repo, *options):
    return [finding["line"] for finding in repo.run("lint", "--json", *options).json]


def test_json_gives_the_kind_the_line_and_the_reference(stale):
    result = stale.run("lint", "--format", "json")
    assert (result.code, result.out) == (1, stale.run("lint", "--json").out)
    assert [(f["kind"], f["line"], f["reference"]) for f in result.json] == [
        ("path", 5, "src/old.py"),
        ("path", 7, "src/auth.py"),
    ]
    assert "Fix: use src/login.py" in stale.run("lint").out
    assert "not both" in stale.refused("lint", "--json", "--format", "sarif")


def test_github_annotations(stale):
    stale.write("a,b/AGENTS.md", "See to `src/auth.py` first\n")
    result = stale.run("lint", "--format", "github")
    first, _, nested, total = result.out.splitlines()
    assert first.startswith("::error file=AGENTS.md,line=5,title=stale-reference::`src/old.py`")
    assert ("100%25" in first, "file=a%2Cb/AGENTS.md," in nested) == (True, True)
    assert (result.code, total) == (1, "3 findings.")


def test_sarif(stale):
    stale.ok("remember", "Login is in `src/old.py`")
    log = stale.run("lint", "--format", "sarif").json
    (run,) = log["runs"]
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [(p["artifactLocation"]["uri"], p["region"]["startLine"]) for p in places] == [
        (".curator/config.toml", 1),
        ("AGENTS.md", 5),
        ("AGENTS.md", 7),
    ]
    assert (log["version"], run["tool"]["driver"]["rules"][0]["id"]) == ("2.1.0", "stale-reference")


def test_a_baseline_lets_only_new_findings_fail(stale):
    assert stale.ok("lint", "--update-baseline").out == f"0 findings, and 2 in {BASELINE}.\n"
    stale.write(BASELINE, "\ufeff" + stale.read(BASELINE).replace("\n", "\r\n"))
    stale.replace("AGENTS.md", "# Guide\n\nRead:", "# Guide\n\nWelcome.\n\nFirst read:")
    assert (lines(stale), lines(stale, "--no-baseline")) == ([], [7, 9])
    stale.write("AGENTS.md", stale.read("AGENTS.md") + "\nAnd again `src/old.py`\n")
    assert (lines(stale), stale.exists(".curator")) == ([11], False)


@pytest.mark.parametrize("content", ["[\n<<<<<<<", '{"a": 1}', '[{"file": []}]', "3"])
def test_a_broken_baseline_is_an_error(stale, content):
    stale.write(BASELINE, content)
    assert BASELINE in stale.refused("lint")
    stale.ok("lint", "--update-baseline")


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        ("`src/old.py`", "`src/old.py` <!-- curator-ignore -->", [7]),
        ("`src/old.py`", "`src/old.py` <!-- Curator-Ignore: secret -->", [5, 7]),
        ("Read:", "<!-- curator-ignore stale-reference -->\n\nRead:", [9]),
        ("`src/auth.py`", "<!-- curator-ignore path -->\r\n`src/auth.py`", [5]),
    ],
)
def test_a_comment_dismisses_a_finding(stale, old, new, left):
    stale.replace("AGENTS.md", old, new)
    assert lines(stale) == left


def test_a_secret_is_reported_at_its_line_and_never_repeated(stale):
    steps = "".join(f"- Step {name}\n" for name in "abcdef")
    stale.write("AGENTS.md", f"# Guide\n\nDeploy:\n{steps}- `src/auth.py`\n- Use {TOKEN}\n")
    result = stale.run("lint", "--json")
    assert {(f["check"], f["line"]) for f in result.json} == {
        ("secret", 11),
        ("stale-reference", 10),
    }
    assert TOKEN not in result.out


def test_lint_fails_in_a_repo_that_git_refuses(repo, monkeypatch):
    repo.write("AGENTS.md", "- be brief\n")
    repo.ok("learn", "See `src/app.py`")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    result = repo.run("lint")
    assert (result.code, result.out, "safe.directory" in result.err) == (1, "", True)
    assert [item["reason"] for item in repo.json("inbox")] == ["proposed"]


def test_the_pre_commit_hook_runs_lint(stale):
    hooks = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    (hook,) = (hook for hook in hooks if hook["id"] == "curator-lint")
    assert "2 findings" in stale.run(*shlex.split(hook["entry"])[1:]).out


@pytest.mark.parametrize("form", ["sarif", "github"])
@pytest.mark.parametrize("scope", ["--private", "--global"])
@pytest.mark.parametrize("private_first", [True, False])
def test_a_private_rule_is_left_out_of_a_pull_request(repo, form, scope, private_first):
    rules = [["Never squash the zebra commits", scope], ["Always squash the zebra commits"]]
    for rule in rules if private_first else reversed(rules):
        repo.ok("learn", *rule, "--approve")
    assert "conflict" in repo.run("lint").out
    assert "zebra" not in repo.ok("lint", "--format", form).out


def test_sarif_has_what_github_requires_and_an_alert_survives_a_moved_line(stale):
    def fingerprints():
        (run,) = stale.run("lint", "--format", "sarif").json["runs"]
        for rule in run["tool"]["driver"]["rules"]:
            assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        return [one["partialFingerprints"]["primaryLocationLineHash"] for one in run["results"]]

    before = fingerprints()
    stale.write("AGENTS.md", "Be brief.\n\n" + stale.read("AGENTS.md"))
    assert fingerprints() == before and len(set(before)) == len(before) > 1
