"""Versions of a language or a dependency of which the manifests say otherwise."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from curator_tui.checks.references.declared import SAMPLE
from curator_tui.checks.references.evidence import Evidence
from curator_tui.checks.references.excerpt import Excerpt
from curator_tui.checks.references.index import split
from curator_tui.checks.references.manifests import Manifest, package_name
from curator_tui.checks.references.verdict import Stale, Verdict
from curator_tui.checks.references.wording import is_aside, is_ruled_out, sentence

_CLAIM = re.compile(
    r"(?<![\w./@-])(?P<name>(?:Tailwind |Spring |Material[ -]|React )?@?[A-Za-z][\w./-]*)"
    r"(?P<joint>(?:[*`]{0,2}:?[*`]{0,2} \(?(?:version:? )?|@|(?=[>=^~]))"
    r"`?(?P<sign>>=|≥|==|\^|~)? ?v?)"
    r"(?P<version>\d{1,4}(?:\.\d+){0,2})(?![\w%/-]|\.\d|[,:]\d)"
    r"(?P<open>(?:\.x)?`?(?:\+| or (?:later|newer|higher|above)| and (?:up|above|later)))?"
)
_ALIASES = {
    "node.js": "node",
    "nodejs": "node",
    "golang": "go",
    "jdk": "java",
    "msrv": "rust",
    "next.js": "next",
    "nextjs": "next",
    "vue.js": "vue",
    "nuxt.js": "nuxt",
    "express.js": "express",
    "tailwind": "tailwindcss",
    "tailwind css": "tailwindcss",
    "angular": "@angular/core",
    "nestjs": "@nestjs/core",
    "spring boot": "spring-boot-starter-parent",
    "material ui": "@mui/material",
    "material-ui": "@mui/material",
    "mui": "@mui/material",
}
_NOT_A_CLAIM = re.compile(
    r"\b(?:since|before|until|between|from|through|added|introduced|deprecat|upgrad|(?:in)?compatib|syntax"
    r"|features?|tested|matrix|both|older|earlier|drop|pattern|style)"
)
# How a version is given in a list of what a project is built on.
_INTRODUCED = re.compile(
    r"(?i)(?:^|[-:,|+/&>.#—–]|\b(?:with|uses?|using|requires?|needs?|targets?|targeting|on|in|and"
    r"|an?|is|supports?|install|minimum))[\s*`]*$|: [\w ]{1,30}\($"
)
_RANGE = re.compile(r" ?(?:[-–/,&]|to|and|or) ?v?\d")
_OWN_VERSION = re.compile(r"(?im)^\W*current version\W+v?(\d+\.\d+\.\d+)(?![\w-]|\.\d)")
_SPEC = re.compile(r"(>=?|\^|~[>=]?|==?|v|)\s*(\d+(?:\.\d+)*)(?:\.[x*])*")

Version = tuple[int, ...]


class _Asked(NamedTuple):
    """What one manifest asks for."""

    path: str
    written: str
    lowest: Version
    is_open: bool
    """Any later version will do."""
    is_runtime: bool

    def agrees(self, claimed: Version, *, or_later: bool) -> bool:
        shared = min(len(claimed), len(self.lowest), 2)
        mine, theirs = claimed[:shared], self.lowest[:shared]
        if mine >= theirs:
            return mine == theirs or self.is_open or (mine[0] == theirs[0] and not self.is_runtime)
        # "React 18+" is true of React 19, but "Python 3.9+" promises that 3.9 will do.
        return or_later and not (self.is_runtime and self.is_open)


def stale_versions(evidence: Evidence, excerpt: Excerpt) -> Iterator[Stale]:
    for stretch in excerpt.prose:
        for claim in _CLAIM.finditer(stretch.text):
            start, end = stretch.offset + claim.start(), stretch.offset + claim.end()
            verdict = _judge(evidence, excerpt, claim)
            if verdict is None or _RANGE.match(excerpt.text, end):
                continue
            if not _INTRODUCED.search(excerpt.text[max(start - 60, 0) : start].rpartition("\n")[2]):
                continue
            place = excerpt.text, start, end
            is_no_claim = _NOT_A_CLAIM.search(sentence(*place)) or is_aside(*place)
            if not (is_no_claim or is_ruled_out(*place)):
                yield verdict.on("version", claim[0], start)
        for own in _OWN_VERSION.finditer(stretch.text):
            if verdict := _own_version(evidence, excerpt, own[1]):
                yield verdict.on("version", own[1], stretch.offset + own.start(1))


def _own_version(evidence: Evidence, excerpt: Excerpt, claimed: str) -> Verdict | None:
    released = {path: m.version for path, m in evidence.declared.now.items() if m.version}
    nearest = [path for path in released if split(path)[0] in excerpt.folders]
    # A version such as 0.0.0 is filled in at release.
    if (
        len(nearest) != 1
        or claimed in released.values()
        or released[nearest[0]].startswith("0.0.0")
    ):
        return None
    now = released[nearest[0]]
    return Verdict(f"{nearest[0]} has version {now}, not {claimed}.", replacement=now, is_weak=True)


def _judge(evidence: Evidence, excerpt: Excerpt, claim: re.Match[str]) -> Verdict | None:
    name = claim["name"].lower()
    name = _ALIASES.get(name, package_name(name).replace(" ", "-"))
    claimed = _numbers(claim["version"])
    # In "retry 3 times" and "the next 5 lines" a package's name is only a word.
    is_marked = len(claimed) > 1 or claim["open"] or claim["sign"] or "v" in claim["joint"]
    is_a_word = claim["name"].islower() or re.match(r" [a-z]+s\b", claim.string[claim.end() :][:30])
    if (is_a_word or "(" in claim["joint"]) and not is_marked:
        return None
    if name == "rust" and claimed[0] > 2000:
        name = "edition"
    manifests = {p: m for p, m in evidence.declared.now.items() if not SAMPLE.search(p)}
    asked = _asked(name, {p: m for p, m in manifests.items() if p.startswith(excerpt.folders)})
    asked = asked or _asked(name, manifests)
    or_later = bool(claim["open"]) or claim["sign"] in (">=", "≥")
    known = [one for one in asked if one]
    # A pinned runtime says nothing about the oldest that works.
    if or_later and any(one.is_open for one in known):
        known = [one for one in known if one.is_open]
    if not known or None in asked or any(one.agrees(claimed, or_later=or_later) for one in known):
        return None
    first = known[0]
    now = {".".join(map(str, one.lowest[: len(claimed)])) for one in known}
    start, end = (at - claim.start() for at in claim.span("version"))
    fix = claim[0][:start] + now.pop() + claim[0][end:] if len(now) == 1 else None
    detail = f"{first.path} asks for {name} `{first.written}`, not {claim['version']}."
    return Verdict(detail, replacement=fix, is_weak=True)


def _asked(name: str, manifests: dict[str, Manifest]) -> list[_Asked | None]:
    """None stands for a requirement with no one lowest version, which may agree with anything."""
    found: list[_Asked | None] = []
    for path, manifest in manifests.items():
        written = manifest.runtimes.get(name) or manifest.dependencies.get(name, "")
        parts = (_SPEC.fullmatch(part) for part in re.split(r",\s*|(?<=\d) +", written))
        if "|" in written:
            found.append(None)
        elif spec := next(filter(None, parts), None):
            is_runtime = name in manifest.runtimes
            found.append(_Asked(path, written, _numbers(spec[2]), spec[1][:1] == ">", is_runtime))
    return found


def _numbers(version: str) -> Version:
    return tuple(int(part[:9]) for part in version.split("."))
