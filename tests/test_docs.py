"""The commands that the docs show are run, in order, on the sample."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from tests.support import Repo

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
NEED_A_TERMINAL = ([], ["demo"])


def commands(page):
    blocks = re.findall(r"(?s)```sh\n(.*?)```", page.read_text(encoding="utf-8"))
    lines = (shlex.split(line, comments=True) for block in blocks for line in block.splitlines())
    return [words for words in lines if "curator" in words]


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_the_commands_on_a_page_run(repo, tmp_path, page):
    sample = Repo(tmp_path / "sample")
    repo.ok("demo", "--into", sample.root)
    for words in commands(page):
        newest = sample.json("list", "--scope", "project")[-1]["id"]
        arguments = [
            newest if word == "ID" else word for word in words[words.index("curator") + 1 :]
        ]
        result = sample.run(*arguments, stdin=words[1] if words[0] == "echo" else "")
        if arguments in NEED_A_TERMINAL:
            assert "needs a terminal" in result.err
        else:
            assert result.code == (arguments == ["lint"]), (words, result.err)


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text


def anchors(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_shell_completes_commands_and_ids(repo, monkeypatch):
    entry = repo.new("learn", "Use pnpm")
    monkeypatch.setenv("_CURATOR_COMPLETE", "bash_complete")
    for typed, expected in (("curator appr", "approve"), (f"curator show {entry[:2]}", entry[:8])):
        monkeypatch.setenv("COMP_WORDS", typed)
        monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
        assert repo.spawn().out.split() == [f"plain,{expected}"]
