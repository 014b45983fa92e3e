"""The sentence model of the `semantic` extra: finding it, and running it."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.model.strings import digest, one_line
from curator_tui.store.workspace import Workspace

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


def load(workspace: Workspace, may_download: bool) -> Model:
    """The model that the user's own settings name, else the default one."""
    # A cloned repo's config is not trusted to name a file that will be run.
    named = workspace.personal.settings.model
    try:
        if named:
            return _opened(*_in_folder(workspace.personal.folder / os.path.expanduser(named)))
        return _opened(*(_fetched(n, may_download) for n in ("onnx/model.onnx", "tokenizer.json")))
    except ImportError:
        raise CuratorError(
            "Search by meaning needs an extra. Install Curator with [semantic],"
            " or set semantic = false under [search]."
        ) from None


_opened = cache(Model)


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
