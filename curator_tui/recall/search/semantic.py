"""Search by meaning: how close each entry is to a text, and mixing that into a ranking by words.

It is imported only when `search.semantic` is on, and needs the `semantic` extra.
"""

import contextlib
import math
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.strings import digest, one_line
from curator_tui.progress import reporting
from curator_tui.recall.search.keywords import Keyword, Vocabulary
from curator_tui.recall.search.ranking import RankedRow
from curator_tui.store.cache_files import FOLDER, VECTORS, stamp
from curator_tui.store.fulltext import Allowed, SearchIndex
from curator_tui.store.workspace import Workspace

# The sentence model: finding it, and running it

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_MOST_TOKENS = 256


class Model:
    """An ONNX sentence model with its tokenizer."""

    def __init__(self, network: Path, tokenizer: Path) -> None:
        import onnxruntime
        import tokenizers

        status = network.stat()
        self.key = digest(str(network.resolve()), str(status.st_size), str(status.st_mtime_ns))
        """Differs between models, whose vectors do not compare."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._tokenizer = _unpadded(tokenizers.Tokenizer.from_file(str(tokenizer)))
            self._session = onnxruntime.InferenceSession(
                str(network), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has an error class of its own.
            raise CuratorError(
                f"Cannot load the model in {tokenizer.parent}: {one_line(str(error))}. Replace it."
            ) from None

    def token_ids(self, word: str) -> list[int]:
        return list(self._tokenizer.encode(word, add_special_tokens=False).ids)

    def tokens(self, text: str) -> tuple[Any, list[int]]:
        """A vector for each token of the text's start, and the tokens' ids."""
        import numpy

        encoded = list(self._tokenizer.encode(text[: _MOST_TOKENS * 16]).ids)
        del encoded[_MOST_TOKENS - 1 : -1]
        ids = numpy.array([encoded], dtype="int64")
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        wanted = {item.name: inputs.get(item.name) for item in self._session.get_inputs()}
        return self._session.run(None, wanted)[0][0], encoded


def _unpadded(tokenizer: Any) -> Any:
    # tokenizers 1.0 changed how this is said, and added a step before encoding.
    if hasattr(tokenizer, "compile"):
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def load_model(workspace: Workspace, may_download: bool) -> Model:
    """The model that the user's own settings name, else the default one."""
    # A cloned repo's config is not trusted to name a file that will be run.
    named = workspace.personal.settings.model
    try:
        if named:
            return _cached_model(*_in_folder(workspace.personal.folder / os.path.expanduser(named)))
        return _cached_model(
            *(_fetched(n, may_download) for n in ("onnx/model.onnx", "tokenizer.json"))
        )
    except ImportError:
        raise CuratorError(
            "Search by meaning needs an extra. Install Curator with [semantic],"
            " or set semantic = false under [search]."
        ) from None


_cached_model = cache(Model)


def _in_folder(folder: Path) -> tuple[Path, Path]:
    for network in (folder / "model.onnx", folder / "onnx" / "model.onnx"):
        if network.is_file() and (folder / "tokenizer.json").is_file():
            return network, folder / "tokenizer.json"
    raise CuratorError(f"{folder} has no model.onnx and tokenizer.json. Fix model under [search].")


def _fetched(name: str, may_download: bool) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(held := try_to_load_from_cache(DEFAULT_MODEL, name), str):
        return Path(held)
    if not may_download:
        raise CuratorError(f"{DEFAULT_MODEL} is not downloaded. Run `curator search` once.")
    try:
        return Path(hf_hub_download(DEFAULT_MODEL, name))
    except Exception as error:  # Which errors it raises depends on its HTTP library.
        raise CuratorError(
            f"Cannot download {DEFAULT_MODEL} ({type(error).__name__}). Go online,"
            " or name a folder as model under [search] in your global config."
        ) from None


# Closeness in meaning

_MEANING = 1.5
"""What a closeness of 1 is worth, where the best match by words is worth 1."""
_OTHER_TOKEN = 0.3
"""The weight of a token that belongs to no keyword."""
# How close an entry has to be for its meaning alone to bring it in.
_CLOSE_FOR_QUERY = 0.2
_CLOSE_FOR_TASK = 0.4
_MOST_NEW_AT_ONCE = 64
_SMALL_STORE = 50
_BATCH = 256


class Closeness(NamedTuple):
    """The cosine between a text's vector and an entry's."""

    plain: float
    distinctive: float
    """With what all the entries have in common taken out."""


def blend(
    pool: Sequence[RankedRow],
    close: Mapping[tuple[SearchIndex, int], Closeness],
    *,
    as_relevance: bool = False,
) -> list[RankedRow]:
    """A ranking by words with meaning mixed in, best first. Close entries join it.

    Meaning is added to the score by words. With `as_relevance`, scores have to stay between 0 and
    1 and comparable between calls, so the higher of the two counts.
    """
    scale = 1 if as_relevance or not pool else pool[0].score or 1
    found = {(one.source, one.row): one._replace(score=one.score / scale) for one in pool}
    for place, (plain, distinctive) in close.items():
        match = found.get(place) or RankedRow(0, "", *place, {})
        if as_relevance:
            if plain >= _CLOSE_FOR_TASK:
                found[place] = match._replace(score=max(match.score, min(plain, 1)))
        elif place in found or plain >= _CLOSE_FOR_QUERY:
            found[place] = match._replace(score=match.score + _MEANING * distinctive)
    return sorted(found.values(), key=lambda match: (match.score, match.rank), reverse=True)


def closeness(
    workspace: Workspace,
    text: str,
    vocabulary: Vocabulary,
    keywords: Sequence[Keyword],
    allowed: Allowed,
    *,
    may_wait: bool = False,
) -> dict[tuple[SearchIndex, int], Closeness]:
    """How close each allowed entry is to a text, by index and row.

    Without `may_wait`, nothing is downloaded, few new entries are read, and a missing model gives
    an empty result, so that words alone decide.
    """
    try:
        model = load_model(workspace, may_download=may_wait)
    except CuratorError:
        if may_wait:
            raise
        return {}
    import numpy

    text = text.encode(errors="replace").decode()
    tokens, ids = model.tokens(text)
    emphasis = _emphasis(model, keywords, vocabulary.size)
    query = numpy.average(tokens, axis=0, weights=[emphasis.get(i, _OTHER_TOKEN) for i in ids])
    held: dict[tuple[SearchIndex, int], Any] = {}
    for index in vocabulary.indexes:
        by_row = _vectors(index, model, len(query), None if may_wait else _MOST_NEW_AT_ONCE)
        held |= {(index, row): by_row[row] for row in index.newest(allowed, -1) if row in by_row}
    if not held:
        return {}
    matrix = numpy.array(list(held.values()), dtype="float32")
    # A few entries say little about what is usual, so their mean counts for less.
    usual = matrix.sum(axis=0) / (len(matrix) + _SMALL_STORE)
    plain, distinctive = (
        (rows @ one / (numpy.linalg.norm(rows, axis=1) * numpy.linalg.norm(one) + 1e-9)).tolist()
        for rows, one in ((matrix, query), (matrix - usual, query - usual))
    )
    return dict(zip(held, map(Closeness, plain, distinctive), strict=True))


def _emphasis(model: Model, keywords: Sequence[Keyword], size: int) -> dict[int, float]:
    """Weights by token id, so that a word which is all over the store does not lead."""
    return {
        token: math.log((size + 2) / (min(keyword.frequency, size) + 1)) / math.log(size + 2)
        for keyword in keywords
        for token in model.token_ids(keyword.word)
    }


def _vectors(index: SearchIndex, model: Model, width: int, most_new: int | None) -> dict[int, Any]:
    """A vector for each entry, by row. They are kept in a cache file that is safe to delete.

    With `most_new`, only that many are computed now, and older entries wait for a later call.
    """
    import numpy

    keys = {row: f"{model.key}:{version}" for row, version in index.versions()}
    path = index.store.folder / FOLDER / VECTORS.name
    held = {key: data for key, data in _read(path) if len(data) == width * 2}
    # Delete the vectors of entries that were edited or purged.
    if stale := held.keys() - keys.values():
        _write(path, "DELETE FROM vectors WHERE key = ?", [(key,) for key in stale])
    missing = [row for row in sorted(keys, reverse=True) if keys[row] not in held][:most_new]
    waiting = reporting(index.store.cache.progress, "Reading for meaning", missing)
    while batch := list(islice(waiting, _BATCH)):
        new = {
            keys[row]: model.tokens("\n".join(entry.prose.values()))[0]
            .mean(axis=0)
            .astype("float16")
            .tobytes()
            for row, entry in index.entries(batch).items()
        }
        _write(path, "INSERT OR REPLACE INTO vectors VALUES (?, ?)", list(new.items()))
        held |= new
    return {row: numpy.frombuffer(held[key], "float16") for row, key in keys.items() if key in held}


def _read(path: Path) -> list[tuple[str, bytes]]:
    with contextlib.suppress(OSError, sqlite3.Error), _opened(path) as db:
        return db.execute("SELECT key, data FROM vectors WHERE typeof(data) = 'blob'").fetchall()
    return []


def _write(path: Path, statement: str, rows: list[Any]) -> None:
    """Where nothing can be written, the vectors are made again next time."""
    with contextlib.suppress(OSError, sqlite3.Error), _opened(path) as db, db:
        db.executemany(statement, rows)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    if path.parent.is_symlink() or any(item.is_symlink() for item in path.parent.iterdir()):
        raise PermissionError("a link could lead writes out of the store")
    try:
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA trusted_schema = OFF")
            db.execute("PRAGMA secure_delete = ON")
            if db.execute("PRAGMA user_version").fetchone() != (expected := stamp(path),):
                db.executescript(
                    "BEGIN IMMEDIATE; DROP TABLE IF EXISTS vectors;"
                    " CREATE TABLE vectors (key TEXT PRIMARY KEY, data BLOB);"
                    f" PRAGMA user_version = {expected}; COMMIT"
                )
            yield db
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
            path.unlink(missing_ok=True)
        raise
