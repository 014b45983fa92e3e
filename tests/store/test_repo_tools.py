"""The store among a repo's ignore rules, hooks and odd checkouts."""

import json
import re

import pytest

from tests.support import Repo, on_two_branches

GUARDS = (".gitattributes", ".ignore", ".prettierrc", ".typos.toml")
DETECT_SECRETS = "repos:\n- repo: local\n  hooks:\n  - id: detect-secrets\n"


def as_released(repo):
    for name in GUARDS:
        (repo.root / ".curator" / name).unlink()
    repo.write(".curator/.gitignore", "cache/\n*.curator-tmp\n")


@pytest.mark.parametrize(
    "rule", ["[Ll]og/", "*.jsonl", "*.json", "packs", "config.toml", "20*", ".git?*", "*.toml"]
)
def test_an_ignore_rule_does_not_empty_a_clone(repo, tmp_path, rule):
    repo.write(".gitignore", f"{rule}\n")
    repo.ok("learn", "Packed")
    repo.commit()
    repo.ok("compact")
    repo.ok("learn", "Loose")
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    assert clone.texts("list") == ["Packed", "Loose"]
    assert clone.exists(".curator/config.toml")
    assert "cache" not in repo.git("ls-files")


@pytest.mark.parametrize("rule", [".curator/", ".*", ".curator/*", ".curator/log"])
def test_a_rule_that_stands_is_named(repo, rule):
    repo.write(".gitignore", f"dist\n{rule}\n")
    repo.write("AGENTS.md", "- Sign every tag\n")
    named = f"`{rule}` at .gitignore:2"
    assert named in repo.ok("bootstrap", "--yes").out
    result = repo.run("doctor")
    assert (result.code, named in result.out) == (1, True)
    assert named in repo.run("render", "--stage").err
    repo.commit()
    assert ".curator/log" not in repo.git("ls-files")


def test_compact_never_trades_tracked_files_for_ignored_ones(repo):
    repo.ok("learn", "A rule")
    repo.commit()
    repo.write(".gitignore", ".curator/\n")
    assert "git ignores" in repo.refused("compact")


@pytest.mark.parametrize("command", [["doctor"], ["learn", "More"]])
def test_a_released_store_gets_the_same_protection(repo, command):
    repo.write(".gitignore", "log/\n")
    repo.ok("learn", "A rule")
    as_released(repo)
    repo.write(".curator/.gitignore", "cache/\r\nmine")
    repo.ok(*command)
    repo.commit()
    assert all(repo.exists(f".curator/{name}") for name in GUARDS)
    assert ".curator/log/" in repo.git("ls-files")
    assert repo.read(".curator/.gitignore").startswith("cache/\nmine\n")
    assert repo.ok("doctor").out == "All is well.\n"


def test_two_branches_that_protect_a_store_merge(repo):
    repo.ok("learn", "Base")
    as_released(repo)
    on_two_branches(repo, lambda: repo.ok("doctor"), lambda: repo.ok("learn", "Added"))
    assert repo.texts("list") == ["Base", "Added"]


def test_the_log_is_marked_generated_and_keeps_its_line_ends(repo, tmp_path):
    repo.write(".gitattributes", "* text eol=crlf\n")
    repo.ok("learn", "A rule")
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    (name,) = clone.git("ls-files", ".curator/log").split()
    assert "\r" not in clone.read(name)
    assert clone.git("check-attr", "linguist-generated", name).endswith(": set\n")
    clone.ok("doctor")
    assert clone.git("status", "--porcelain") == ""


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("victim", ["entry", "change"])
def test_a_corrected_id_does_not_hide_a_whole_import(repo, packed, victim):
    repo.load(*({"id": f"caf22{n:011}", "lane": "fact", "text": f"Fact {n}"} for n in range(3)))
    word = repo.id_of("Fact 1") if victim == "entry" else repo.json("log")[0]["id"]
    if packed:
        repo.ok("compact")
    (path,) = repo.root.glob(".curator/log/*/*/*")
    repo.replace(path, word, f"{word[:2]}l{word[2:]}")
    damaged = path.read_bytes()
    result = repo.run("doctor")
    assert (result.code, path.name in result.out) == (1, True)
    kept = ["Fact 0", *["Fact 1"] * (victim == "change"), "Fact 2"]
    assert sorted(repo.texts("list")) == kept
    repo.ok("compact")
    repo.ok("round", "finish")
    assert path.read_bytes() == damaged


def test_a_formatter_that_indents_the_log_changes_nothing(repo):
    repo.ok("learn", "A rule", "--approve")
    before = repo.json("list")
    for path in repo.root.glob(".curator/log/*/*/*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True))
    assert (repo.ok("doctor").out, repo.json("list")) == ("All is well.\n", before)


def test_a_secret_scanner_gets_its_exclusion_offered(repo):
    repo.write(".pre-commit-config.yaml", DETECT_SECRETS)
    repo.write("AGENTS.md", "- Sign every tag\n")
    (line,) = re.findall("`(exclude: .*)`", repo.ok("bootstrap", "--yes").out)
    assert line in repo.ok("doctor").out
    assert line in repo.ok("render", "--stage").err
    assert re.search(line.removeprefix("exclude: "), repo.git("ls-files", ".curator/log"))
    repo.write(".pre-commit-config.yaml", f"{line}\n{DETECT_SECRETS}")
    assert repo.ok("doctor").out == "All is well.\n"


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        (".pre-commit-config.yaml", f"exclude: ^vendor/\n{DETECT_SECRETS}", "`|^\\.curator/`"),
        (".git/hooks/pre-commit", "detect-secrets-hook $files\n", "--exclude-files"),
        (".pre-commit-config.yaml", "repos:\n- hooks:\n  - id: pretty-format-json\n", "`exclude: "),
        (".husky/pre-commit", "codespell -w\n", "--skip"),
    ],
)
def test_the_advice_fits_the_way_that_the_tool_is_run(repo, name, text, advice):
    repo.ok("learn", "A rule")
    repo.write(name, text)
    (found,) = repo.json("doctor")
    assert (found["file"], advice in found["detail"]) == (name, True)


def test_a_sparse_checkout_gets_no_second_store(repo):
    repo.write("src/main.py", "")
    repo.ok("learn", "A rule", "--approve")
    repo.ok("render")
    repo.commit()
    repo.git("sparse-checkout", "set", "--cone", "src")
    before = repo.snapshot()
    for command in (["learn", "More"], ["render"], ["bootstrap", "--yes"], ["doctor"]):
        result = repo.run(*command)
        assert (result.code, "sparse-checkout add .curator" in result.out + result.err) == (1, True)
    assert "sparse checkout" in repo.ok("list").err
    assert repo.snapshot() == before
    repo.ok("learn", "Mine", "--global")
    repo.git("sparse-checkout", "add", ".curator")
    assert repo.texts("list", "--scope", "project") == ["A rule"]


def test_a_shallow_clone_has_the_whole_store(repo, tmp_path):
    for n in range(3):
        repo.ok("learn", f"Rule {n}")
        repo.commit()
    repo.git("clone", "--depth", "1", repo.root.as_uri(), tmp_path / "shallow")
    shallow = Repo(tmp_path / "shallow")
    assert shallow.json("log") == repo.json("log")
    assert "--unshallow" in shallow.refused("log", "HEAD~2..HEAD")
