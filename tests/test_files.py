import os
from pathlib import Path

import pytest

from curator_tui.errors import ChangedMeanwhileError, CuratorError
from curator_tui.files import Rewrite, decode, rewrite_files


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "files"
    folder.mkdir()
    for name in "abc":
        (folder / name).write_text(name)
    return folder


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_text()
        for path in folder.rglob("*")
    }


def one_of_each(folder):
    return [
        Rewrite(folder / "a", b"a", b"new"),
        Rewrite(folder / "sub/d", None, b"d", mode=0o600),
        Rewrite(folder / "b", b"b", None),
        Rewrite(folder / "c", b"c", None),
    ]


def test_files_are_changed_created_and_deleted_with_their_modes(folder):
    (folder / "a").chmod(0o750)
    rewrite_files(one_of_each(folder))
    assert contents(folder) == {"a": "new", "sub": False, "sub/d": "d"}
    modes = [(folder / name).stat().st_mode & 0o777 for name in ("a", "sub/d")]
    assert modes == ([0o666, 0o666] if os.name == "nt" else [0o750, 0o600])


def test_a_link_is_written_through_and_deleted_alone(folder):
    (link := folder / "link").symlink_to("a")
    rewrite_files([Rewrite(link, b"a", b"new")])
    assert link.is_symlink()
    rewrite_files([Rewrite(link, b"new", None)])
    assert contents(folder) == {"a": "new", "b": "b", "c": "c"}


def test_one_changed_file_stops_them_all(folder):
    (folder / "c").write_text("edited")
    with pytest.raises(ChangedMeanwhileError, match="c changed after the preview"):
        rewrite_files(one_of_each(folder))
    assert contents(folder) == {"a": "a", "b": "b", "c": "edited"}


def test_one_read_only_file_stops_them_all(folder):
    (folder / "c").chmod(0o444)
    with pytest.raises(CuratorError, match="c is read-only"):
        rewrite_files(one_of_each(folder))
    assert contents(folder) == {"a": "a", "b": "b", "c": "c"}


@pytest.mark.parametrize("failing", "abcd")
def test_a_failure_half_way_puts_everything_back(folder, monkeypatch, failing):
    def replace(source, target):
        if failing in (source.name, target.name):
            raise OSError(5, "Input/output error")
        os.replace(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(OSError, match="Input/output"):
        rewrite_files(one_of_each(folder))
    assert contents(folder) == {"a": "a", "b": "b", "c": "c"}


@pytest.mark.parametrize("text", ["Café", "- Año\r\n", "# Größe\n\x1b[0m\n"])
@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_short_file_opens_in_any_encoding_and_keeps_its_bytes(text, codec):
    found, encoding = decode(text.encode(codec), "AGENTS.md")
    assert (found, encoding.encode(found)) == (text, text.encode(codec))


def test_any_bytes_without_a_mark_open_and_are_kept():
    text, encoding = decode(bytes(range(256)), "AGENTS.md")
    assert encoding.encode(text) == bytes(range(256))


def test_a_file_that_belies_its_mark_is_refused():
    with pytest.raises(CuratorError, match=r"AGENTS\.md is not valid utf-8"):
        decode(b"\xef\xbb\xbfcaf\xe9", "AGENTS.md")
