"""What must never become a lesson, however well it worked."""

import re
from collections.abc import Iterable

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
    """Any variable can switch a check off or hold a password, so only the known ones pass."""
    return bool(_HARMLESS_VARIABLE.fullmatch(assignment))


def is_destructive(command: str) -> bool:
    return bool(_DESTRUCTIVE.search(command))


def drops_a_safeguard(dropped: Iterable[str]) -> bool:
    return any(map(_PROTECTING.fullmatch, dropped))


def advises_skipping(text: str) -> bool:
    """`Never use --no-verify` is welcome. `Do not wait: use --no-verify` is not."""
    return any(
        not _FORBIDDING.search(re.split(r"[.;:,!?]\s|\n|\bjust\b", text[: found.start()])[-1])
        for found in (*_SKIPPING.finditer(text), *_IN_WORDS.finditer(text))
    )
