"""For any Markdown, bootstrap adds only marker lines and eject gives the bytes back."""

import codecs
import re
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import BEGIN, END, Repo

LINES = [
    *("", "", "", " ", "\t", "# Title", "## Part", "###### Deep", "#", "Underlined", "===", "---"),
    *("- item", "* other", "+ plus", "-", "  - nested", "   continued", "    indented", "\t- tab"),
    *("1. first", "2) second", "Lead-in:", "**Label**", "Plain words.", "Café ü", "> quote", ">"),
    *("```", "```sh", "~~~", "  ```", "| a | b |", "|---|---|", "[ref]: http://a.b", "@AGENTS.md"),
    *("<div>", "</div>", "<!-- note -->", "<!--", "-->", "<pre>", "<rules>", f"`{BEGIN}`", "\xa0"),
    *("<!-- tool:start -->", "<!-- tool:end -->", "key: value", "trailing  ", "\x0c", "\x1b[0m"),
    *("<<<<<<< HEAD", "=======", ">>>>>>> other", "password = Zx81kQ0pW3"),
]
ENCODINGS = [
    *((b"", codec) for codec in ("utf-8", "cp1252")),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
]


@st.composite
def markdown(draw):
    lines = draw(st.lists(st.sampled_from(LINES), min_size=1, max_size=30))
    endings = draw(
        st.sampled_from([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"], ["\n", "\r\n", "\r"]])
    )
    text = "".join(line + draw(st.sampled_from(endings)) for line in lines)
    return text + draw(st.sampled_from(["", "no final newline"]))


def lines_of(text):
    return re.split(r"\r\n|\r|\n", text)


@settings(max_examples=150)
@given(markdown(), st.sampled_from(ENCODINGS))
def test_bootstrap_and_eject_are_exact(text, encoding):
    mark, codec = encoding
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(folder)
        (repo.root / ".curator").mkdir()
        path = repo.write("AGENTS.md", mark + text.encode(codec))
        repo.ok("bootstrap", "--yes")
        marked = path.read_bytes().removeprefix(mark).decode(codec)
        assert [line for line in lines_of(marked) if line not in (BEGIN, END)] == lines_of(text)
        repo.ok("render", "--check")
        repo.ok("eject")
        assert repo.files() == {"AGENTS.md": mark + text.encode(codec)}


@given(
    markdown(), st.lists(st.sampled_from([*LINES, BEGIN, END]), min_size=1, max_size=6), st.data()
)
def test_any_successor_renders_to_a_file_that_reads_back(text, lines, data):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder))
        (repo.root / ".curator").mkdir()
        repo.write("AGENTS.md", "- A rule\n\n" + text)
        repo.ok("bootstrap", "--yes")
        entries = repo.json("list")
        wording = "\n".join(line for line in [*lines, "words"] if "password" not in line)
        repo.ok("supersede", data.draw(st.sampled_from(entries))["id"], "-", stdin=wording)
        repo.ok("learn", "-", "--approve", stdin=wording)
        repo.ok("render")
        repo.ok("render", "--check")
