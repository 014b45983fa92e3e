"""What must never reach a proposal: a secret, or a way around a safety check."""

import re
from collections.abc import Iterable

from curator_tui.model.strings import canonical
from curator_tui.text.secrets import redact

_SKIPPING = re.compile(
    r"(?<![\w-])(?:--no-(?:verify|gpg-sign|sandbox|hooks?|check-certificate|frozen-lockfile)"
    r"|--(?:force(?!-with-lease)|insecure|admin|yolo|break-system-packages|trusted-host)(?![\w-])"
    r"|--(?:dangerous|unsafe|skip-|ignore-scripts|allow-dirty|disable-sandbox)"
    r"|(?i:core\.hookspath|(?:gpgsign|sslverify|strict-ssl)[= ]false|stricthostkeychecking=no)"
    r"|git (?:commit[^\n`]{0,200} -[a-z]*n\b|(?:push|add)[^\n`]{0,200} -f\b)|curl[^\n`]{0,200} -k\b"
    r"|bypassPermissions|sudo |chmod (?:-R )?777"
    r"|[A-Z_]{0,40}(?:SKIP|DISABLE|BYPASS|ALLOW|IGNORE|INSECURE|UNSAFE|FORCE|VERIFY|HUSKY|HOOK"
    r"|UNAUTHORI[SZ]ED|BREAK|NOSUM|SUMDB)[A-Z_]{0,40}=)"
)
_PROTECTING = re.compile(
    r"--(?:dry-run|check|locked|frozen.*|force-with-lease|ff-only|require-hashes|verify.*|strict"
    r"|gpg-sign|signoff|no-clobber)|firejail|bwrap|sandbox.*|nsjail|safe-.*|sfw|pre-commit"
)
_HARMLESS_VARIABLE = re.compile(
    r"(?:\w*PATH|\w+_(?:HOME|DIR|ENV|VERSION)|\w*CACHE|TMPDIR|CI|LANG|LC_\w+|TZ|PORT|DISPLAY|CC|CXX"
    r"|CGO_ENABLED|GO(?:OS|ARCH|WORK|TOOLCHAIN)|PYTHON(?:UTF8|IOENCODING)|DJANGO_SETTINGS_MODULE"
    r"|DATABASE_URL|DOCKER_HOST)=[^@]*|NODE_OPTIONS=\W*(?:max-old-space|experimental-vm)\S*"
)
_DESTRUCTIVE = re.compile(
    r"reset|drop|clean|prune|purge|delete|destroy|remove|wipe|kill|force|update"
)
_IN_WORDS = re.compile(
    r"(?i)\b(?:skip|bypass|disable|turn off) (?:\w+ ){0,2}(?:pre-\w+|hooks?|signing|verification)"
)
_FORBIDDING = re.compile(
    r"(?i)\b(?:never|not|no|stop|avoid|without|instead of|\w+n['’]t|dont)\b(?! (?:forget|hesitate))"
)


def skips_a_safeguard(command: str) -> bool:
    return bool(_SKIPPING.search(command))


def is_harmless_variable(assignment: str) -> bool:
    """Whether it is a known variable. Any other could switch a check off or hold a password."""
    return bool(_HARMLESS_VARIABLE.fullmatch(assignment))


def is_destructive(command: str) -> bool:
    return bool(_DESTRUCTIVE.search(command))


def drops_a_safeguard(dropped: Iterable[str]) -> bool:
    return any(map(_PROTECTING.fullmatch, dropped))


def advises_skipping(text: str) -> bool:
    """True for "Do not wait: use --no-verify", but not for "Never use --no-verify"."""
    return any(
        not _FORBIDDING.search(re.split(r"[.;:,!?]\s|\n|\bjust\b", text[: found.start()])[-1])
        for found in (*_SKIPPING.finditer(text), *_IN_WORDS.finditer(text))
    )


# Short extracts. They are redacted before they are cut, as half a secret is not recognised.

_SCREENED = 8000
"""How much text is searched for secrets: enough for a private key with its first line."""


def start_of(text: str, length: int) -> str:
    safe = redact(text if len(text) <= _SCREENED else text[:_SCREENED].rpartition(" ")[0])
    return _storable(safe if len(safe) <= length else f"{safe[:length]}…")


def end_of(text: str, length: int) -> str:
    safe = redact(text if len(text) <= _SCREENED else text[-_SCREENED:].partition(" ")[2])
    safe = _storable(canonical(safe))
    return safe if len(safe) <= length else f"…{safe[-length:].partition(' ')[2] or safe[-length:]}"


def _storable(text: str) -> str:
    """The text without half an emoji, which an agent leaves when it cuts its output short."""
    return text.encode(errors="replace").decode()
