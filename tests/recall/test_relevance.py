"""What counts as bearing on a task, by words and by meaning."""

import sys
from contextlib import closing

import pytest

from curator_tui.recall.search import semantic
from curator_tui.recall.search.engine import relevant, search
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

REFUNDS = "Refund webhooks arrive twice"
TEXTS = (REFUNDS, "Backups run at night", "Use pnpm to add a new package")


@pytest.fixture
def workspace(repo):
    repo.load(*({"lane": "fact", "text": text} for text in TEXTS))
    with closing(Workspace(repo.root)) as opened:
        yield opened


def served(workspace, task):
    return [hit.entry.text for hit in relevant(workspace, task, [Slice()], 5)]


def switch_on(workspace, settings=""):
    config = workspace.project.config.path
    config.write_text(f"{config.read_text()}\n[search]\nsemantic = true\n{settings}\n")
    workspace.refresh()


def test_one_telling_word_is_enough_for_a_short_task(workspace):
    (hit,) = relevant(workspace, "Please fix the refunds page", [Slice()], 5)
    assert (hit.entry.text, hit.matched) == (REFUNDS, ("refunds",))
    assert 0 < hit.score < 1


@pytest.mark.parametrize(
    "task", ["Write a poem about the sea at night", "Add a new logo", "ok", ""]
)
def test_an_unrelated_task_gets_nothing(workspace, task):
    assert served(workspace, task) == []


def test_a_long_prompt_needs_more_than_one_word(workspace):
    noise = " ".join(f"frame{number}" for number in range(5000))
    assert served(workspace, f"{noise} why does the refund webhook fail? Try pnpm") == [REFUNDS]


class TopicModel:
    """Knows one thing: that refunds are about money."""

    key = "topics"

    def __init__(self, numpy):
        self.numpy = numpy
        self.read = []

    def token_ids(self, word):
        return []

    def tokens(self, text):
        self.read.append(text)
        is_money = "money" in text or "Refund" in text
        return self.numpy.array([[float(is_money), float(not is_money)]]), [0]


@pytest.fixture
def topics(workspace, monkeypatch):
    fake = TopicModel(pytest.importorskip("numpy"))
    monkeypatch.setattr(semantic, "load_model", lambda *_, **__: fake)
    switch_on(workspace)
    return fake


def test_meaning_finds_what_shares_no_word_and_obeys_filters(workspace, topics):
    assert [entry.text for entry in search(workspace, "money")] == [REFUNDS]
    assert served(workspace, "money") == [REFUNDS]
    assert search(workspace, "money -webhooks") == []
    assert topics.read.count(REFUNDS) == 1


def test_a_damaged_vector_file_is_made_again(workspace, topics):
    (workspace.project.folder / "cache" / "vectors.sqlite").write_text("not a database" * 99)
    assert served(workspace, "money") == served(workspace, "money") == [REFUNDS]
    assert topics.read.count(REFUNDS) == 1


def test_without_the_extra_search_says_so_and_tasks_go_by_words(repo, workspace, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    switch_on(workspace, 'model = "named-by-the-repo"')
    assert "with [semantic]" in repo.refused("search", "refund")
    assert served(workspace, "refund") == [REFUNDS]


def test_a_missing_model_folder_is_named(repo, homes):
    homes["CURATOR_HOME"].mkdir()
    (homes["CURATOR_HOME"] / "config.toml").write_text('[search]\nsemantic = true\nmodel = "gone"')
    assert "gone has no model.onnx" in repo.refused("search", "refund")
