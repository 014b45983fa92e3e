"""Finding credentials in text, so that they never reach a committed store."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar, cast

from curator_tui.errors import CuratorError

REDACTED = "[redacted]"
_Json = TypeVar("_Json")


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


class _Shape(NamedTuple):
    kind: str
    hints: tuple[str, ...]
    """Lower-case text that a match must hold. Most texts need no regex compiled at all."""
    pattern: str
    """The secret is the first group."""


_NAMED = "a password or key"
_IN_URL = "a URL with a password"
_BEARER = "an authorization header"
_SHAPES = (
    _Shape(
        "a private key",
        ("private key",),
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\\n|\s)*"
        r"(?:[\w-]{1,20}: .{1,80}\s+){0,3}[A-Za-z0-9+/]{16}[A-Za-z0-9+/=\s\\]*(?:-----END .*-)?)",
    ),
    _Shape("a GitHub token", ("gh", "github_pat_"), r"\b(gh[pousr]_\w{30,}|github_pat_\w{22,})"),
    _Shape("a GitLab token", ("glpat-",), r"\b(glpat-[\w-]{20,})"),
    _Shape("an AWS key", ("akia", "asia"), r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    _Shape("a Google key", ("aiza",), r"\b(AIza[\w-]{35})"),
    _Shape("a Slack token", ("xox", "xapp-"), r"\b((?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{9,})"),
    _Shape("a Slack webhook", ("hooks.slack",), r"hooks\.slack\.com/services/(\w+/\w+/\w{20,})"),
    _Shape("a Stripe key", ("k_live_", "k_test_"), r"\b([sr]k_(?:live|test)_[A-Za-z0-9]{16,})"),
    _Shape(
        "an API key",
        ("sk-",),
        r"(?<![\w-])(sk-(?:[a-z0-9]{2,8}-){0,2}(?=[\w-]{0,40}?\w{16})[\w-]{20,})",
    ),
    _Shape(
        "an access token",
        ("npm_", "hf_", "pypi-", "sg.", "dop_v1_"),
        r"\b(npm_[A-Za-z0-9]{36}|hf_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{40,}"
        r"|SG\.[\w-]{20,}\.[\w-]{30,}|dop_v1_[a-f0-9]{60,})",
    ),
    _Shape("a signed token", ("eyj",), r"(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,})"),
    _Shape(_IN_URL, ("://",), r"://[^\s/:@]{0,100}:([^\s/@]{1,200})@[\w\[]"),
    _Shape(
        _BEARER, ("bearer ", "basic "), r"(?i)(?:\bbearer|authorization: *basic) ([\w.~+/=-]{20,})"
    ),
    _Shape(
        _NAMED,
        ("passw", "secret", "token", "key"),
        r"(?i)(?:passw(?:or)?d|secret|token|(?:api|access|secret|private)[_ -]?key)[\"'`]?"
        r"(?: *[:=] *| is )[\"'`]?([\w+/=!@#%^&*~-]{8,200})(?![\w(\[]|\.\w)",
    ),
)

_PLACEHOLDER = (
    r"(?i)x{5}|\*{3}|\.{3}|…|^[$<{%\[]|example|placeholder|redacted|changeme|dummy|"
    r"(?<![a-z0-9])(?:your|my|fake|sample)[_-]|[_-]here$|0{12}"
)
_STOCK_PASSWORDS = {"pass", "passwd", "password", "pwd", "pw", "secret", "token", "xxx", "xxxx"}


def find_secrets(text: str) -> list[Secret]:
    lowered = text.lower()
    found = sorted(
        (
            Secret(shape.kind, *match.span(1))
            for shape in _SHAPES
            if any(hint in lowered for hint in shape.hints)
            for match in re.finditer(shape.pattern, text)
            if _looks_real(shape.kind, match)
        ),
        key=lambda secret: (secret.start, -secret.end),
    )
    apart: list[Secret] = []
    for secret in found:
        if not apart or secret.start >= apart[-1].end:
            apart.append(secret)
    return apart


def _looks_real(kind: str, match: re.Match[str]) -> bool:
    value = match[1]
    if kind == "a private key":
        return True
    if re.search(_PLACEHOLDER, value):
        return False
    if kind == _IN_URL:
        user = match[0][3:].partition(":")[0]
        is_a_name = re.fullmatch("[A-Z_]+", value)
        return not (is_a_name or value.lower() in _STOCK_PASSWORDS or value == user)
    if kind in (_NAMED, _BEARER):
        return _looks_random(value, shortest=8 if match[0][:5].lower() == "passw" else 20)
    return True


def _looks_random(value: str, shortest: int) -> bool:
    """Letters and digits mixed, rather than a name such as `ACCESS_TOKEN_V2` or `sha256-hashed`."""
    if len(value) < shortest or not (re.search(r"\d", value) and re.search("[A-Za-z]", value)):
        return False
    parts = re.split("[_/-]", value)
    return len(parts) == 1 or not all(re.fullmatch(r"[A-Za-z]*\d{0,4}", part) for part in parts)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, tuple, dict)):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _strings(item)


def refuse_secrets(values: Mapping[str, object]) -> None:
    """Raise without repeating the secret."""
    for name, value in values.items():
        for text in _strings(value):
            for secret in find_secrets(text):
                raise CuratorError(
                    f"The {name} holds a secret ({secret.kind}), so nothing was saved."
                    " Name where it is kept instead, such as $API_KEY."
                )


def redact(value: _Json) -> _Json:
    """A copy of any JSON value with its secrets blanked."""
    return cast("_Json", _redacted(value))


def _redacted(value: object) -> object:
    if isinstance(value, str):
        text = value
        for secret in reversed(find_secrets(text)):
            text = text[: secret.start] + REDACTED + text[secret.end :]
        return text
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    if isinstance(value, dict):
        return {_redacted(key): _redacted(item) for key, item in value.items()}
    return value
