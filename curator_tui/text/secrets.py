"""Finding credentials in text, so that they never reach a committed store."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar, cast

from curator_tui.errors import SecretError

REDACTED = "[redacted]"
_Json = TypeVar("_Json")


class Secret(NamedTuple):
    """Where a credential stands in a text, and what kind it is."""

    kind: str
    start: int
    end: int


_NAMED = "a password or key"
_IN_URL = "a URL with a password"
_BEARER = "an authorization header"
_IN_COMMAND = "a password in a command"
_PASSWORD_NAME = (
    r"passw(?:or)?d|passphrase|(?-i:_PASS|_PWD|_PW)|(?:db|smtp|mail|admin|user|redis|pg)_?pass"
)
_KEY_NAME = (
    r"secret|token|(?:api|access|secret|private|signing|encryption|master|auth|app)[_ -]?key"
)
_NAME = rf"(?:{_PASSWORD_NAME}|{_KEY_NAME})(?:_(?:base|value|prod|production|staging|live|\d))?"
_MARKUP = r"[\"'`*_]{0,3}"
_VALUE = r"([\w+/=!@#$%^&*~-]{6,200})(?![\w(\[{]|\.\w)"
_ARGUMENTS = r"(?:[^\n|;]|\\\n){0,300}?"
# Each row: the kind, lower-case hints of which a match must hold one, and a pattern whose first
# group is the secret. Thanks to the hints, most texts need no pattern compiled at all.
_SHAPES = (
    (
        "a private key",
        ("private key",),
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\\n|\s)*"
        r"(?:[\w-]{1,20}: .{1,80}\s+){0,3}[A-Za-z0-9+/]{16}[A-Za-z0-9+/=\s\\]*(?:-----END .*-)?)",
    ),
    ("a GitHub token", ("gh", "github_pat_"), r"\b(gh[pousr]_\w{30,}|github_pat_\w{22,})"),
    ("a GitLab token", ("glpat-",), r"\b(glpat-[\w-]{20,})"),
    ("an AWS key", ("akia", "asia"), r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    ("a Google key", ("aiza",), r"\b(AIza[\w-]{35})"),
    ("a Slack token", ("xox", "xapp-"), r"\b((?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{9,})"),
    ("a Slack webhook", ("hooks.slack",), r"hooks\.slack\.com/services/(\w+/\w+/\w{20,})"),
    ("a Stripe key", ("k_live_", "k_test_"), r"\b([sr]k_(?:live|test)_[A-Za-z0-9]{16,})"),
    (
        "an API key",
        ("sk-",),
        r"(?<![\w-])(sk-(?:[a-z0-9]{2,8}-){0,2}(?=[\w-]{0,40}?\w{16})[\w-]{20,})",
    ),
    (
        "an access token",
        ("npm_", "hf_", "pypi-", "sg.", "dop_v1_"),
        r"\b(npm_[A-Za-z0-9]{36}|hf_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{40,}"
        r"|SG\.[\w-]{20,}\.[\w-]{30,}|dop_v1_[a-f0-9]{60,})",
    ),
    ("a signed token", ("eyj",), r"(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,})"),
    (_IN_URL, ("://",), r"://[^\s/:@]{0,100}:([^\s/@]{1,200})@[\w\[]"),
    (_BEARER, ("bearer ", "basic "), r"(?i)(?:\bbearer|authorization: *basic) ([\w.~+/=-]{20,})"),
    (
        _NAMED,
        ("pass", "_pw", "secret", "token", "key"),
        rf"(?i){_NAME}{_MARKUP}(?: *(?:=>|:=|[:=|])(?:\*\*|__)? *| is ){_MARKUP}{_VALUE}",
    ),
    (_NAMED, ("--",), rf"(?i)(?<![\w-])--(?:\w+-)?{_NAME} +[\"']?(?!-){_VALUE}"),
    (
        _IN_COMMAND,
        ("curl ",),
        rf"\bcurl\b{_ARGUMENTS}\s(?:-[a-zA-Z]{{0,4}}u|--user)[ =]?[\"']?"
        r"[^\s:]{1,100}:([^\s\"'`]{1,200})",
    ),
    (
        _IN_COMMAND,
        ("mysql", "sshpass"),
        rf"\b(?:mysql\w* {_ARGUMENTS}(?<= )-p|sshpass -p ?)[\"']?{_VALUE}",
    ),
)
_HINTS = tuple(hint for _, hints, _ in _SHAPES for hint in hints)

_PLACEHOLDER = (
    r"(?i)x{5}|\*{3}|\.{3}|…|^[$<{%\[]|example|placeholder|redacted|changeme|dummy|"
    r"(?<![a-z0-9])(?:your|my|fake|sample)[_-]|[_-]here$|0{12}|\$(?-i:[A-Z_]{4,})"
)
_ALGORITHM = (
    r"(?i)(?:argon2(?:id|i|d)?|pbkdf2|(?:sha|aes|hs|rs|es|base|utf|md|ed|hmac)-?\d+)(?:-\w+)*"
)
_THIS_MACHINE = r"(?:localhost|127\.0\.0\.1|\[::1\]|host\.docker\.internal)(?![\w-]|\.\w)"
_STOCK_PASSWORDS = {"pass", "passwd", "password", "pwd", "pw", "secret", "token", "xxx", "xxxx"}


def find_secrets(text: str) -> list[Secret]:
    holds = text.lower().__contains__
    if not any(map(holds, _HINTS)):
        return []
    found = sorted(
        (
            Secret(kind, *match.span(1))
            for kind, hints, pattern in _SHAPES
            if any(map(holds, hints))
            for match in re.finditer(pattern, text)
            if _looks_real(kind, match)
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
    if kind in (_IN_URL, _IN_COMMAND):
        return _is_a_login(match)
    if kind == _BEARER:
        return _looks_random(value, shortest=20)
    if kind == _NAMED:
        name = match.string[match.start() : match.start(1)]
        if not re.search(f"(?i){_PASSWORD_NAME}", name):
            return _looks_random(value, shortest=20)
        is_assignment = name.isupper() and "=" in name
        return _looks_random(value, 6 if is_assignment else 8) and not re.fullmatch(
            _ALGORITHM, value.strip("*_")
        )
    return True


def _is_a_login(match: re.Match[str]) -> bool:
    value, before = match[1], match.string[match.start() : match.start(1)]
    after = match.string[match.end(1) : match.end(1) + 40]
    is_image_tag = re.match(r"@sha\d+:", after)
    is_for_development = re.match(f"@{_THIS_MACHINE}", after) and not _looks_random(value, 8)
    is_the_user = re.search(rf"[/\s=\"']{re.escape(value)}:$", before)
    is_a_name = re.fullmatch("[A-Z_]+", value) or value.lower().rstrip(".,") in _STOCK_PASSWORDS
    return not (is_image_tag or is_for_development or is_the_user or is_a_name)


def _looks_random(value: str, shortest: int) -> bool:
    """Letters and digits mixed, rather than a name such as `ACCESS_TOKEN_V2` or `sha256-hashed`."""
    if len(value) < shortest or not (
        re.search(r"\d|\w[$@!]+\w", value) and re.search("[A-Za-z]", value)
    ):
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
    """Raise `SecretError` if any string holds a secret. The message does not repeat it."""
    for name, value in values.items():
        for text in _strings(value):
            for secret in find_secrets(text):
                raise SecretError(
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
