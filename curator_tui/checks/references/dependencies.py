"""Stale dependencies: tools that have left the manifests, and versions that they contradict."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from curator_tui.checks.references.evidence import Proof, RepoEvidence, StaleClaim
from curator_tui.checks.references.excerpt import Excerpt, is_aside, is_ruled_out, sentence
from curator_tui.checks.references.manifests import (
    DEPENDENCY,
    SAMPLE,
    Dropped,
    Manifest,
    package_name,
)
from curator_tui.checks.references.mentions import PACKAGE_MANAGERS, calls, has_extension
from curator_tui.checks.references.worktree import split, text_of

# Each line holds tools that do one job. After `=` stand the packages that provide one.
_RIVALS = """
jest=jest,ts-jest,react-scripts,jest-expo,@jest/core vitest mocha jasmine
playwright=playwright,@playwright/test,pytest-playwright cypress puppeteer
eslint biome=@biomejs/biome oxlint tslint
prettier biome=@biomejs/biome dprint oxfmt
webpack vite rollup esbuild tsup tsdown
husky lefthook
prisma=prisma,@prisma/client drizzle=drizzle-orm typeorm sequelize
redux=redux,@reduxjs/toolkit zustand jotai mobx
black ruff yapf
flake8 ruff pylint
isort ruff
mypy pyright=pyright,basedpyright ty pyrefly
sphinx mkdocs=mkdocs,mkdocs-material
flask fastapi django
qdrant=qdrant-client,@qdrant/js-client-rest chromadb weaviate=weaviate-client vespa=pyvespa
git2 gix
structopt clap
rspec=rspec,rspec-rails minitest=minitest,rails
rubocop=rubocop,rubocop-rails-omakase standardrb=standard
junit=junit,junit-jupiter,junit-jupiter-api,junit-bom,spring-boot-starter-test testng
logrus=github.com/sirupsen/logrus zerolog=github.com/rs/zerolog
"""
_LOCK_FILES = (
    {
        "npm": ("package-lock.json",),
        "yarn": ("yarn.lock",),
        "pnpm": ("pnpm-lock.yaml",),
        "bun": ("bun.lock", "bun.lockb"),
    },
    {
        "poetry": ("poetry.lock",),
        "pipenv": ("Pipfile.lock",),
        "pdm": ("pdm.lock",),
        "uv": ("uv.lock",),
    },
)
_INSTALL = re.compile(
    r"(?:^|[$;&] )\s*((npm|yarn|pnpm|bun) (?:install|ci|i)(?= *(?:$|[;&]))"
    r"|(poetry|pipenv|pdm) (?:install|run|add|shell|lock)\b)"
)
_SETS_UP_TOOLS = re.compile(
    r"^\.github/.*\.ya?ml$|(?:^|/)(?:\.pre-commit|tox\.|noxfile|setup\.|lefthook)"
)
_PACKAGE = re.compile(r"@?[a-z][\w.-]*(?:/[\w.-]+)*")
# A capital that does not open a sentence, or a name with a hyphen.
_PROPER_NAME = re.compile(
    r"(?<=[\w,:*+] |[-(] |.\(|\*\*)"
    r"(?:[A-Z][A-Za-z0-9]{2,}(?:-\w+)*|[a-z]+(?:-[a-z]+)+)(?![\w/-]|\.\w)"
)
_NOT_OURS = re.compile(
    r"\b(?:support|compatib|detect|similar|inspired|style|either|or\b|plugin|adapter)"
)

_CLAIM = re.compile(
    r"(?<![\w./@-])(?P<name>(?:Tailwind |Spring |Material[ -]|React )?@?[A-Za-z][\w./-]*)"
    r"(?P<joint>(?:[*`]{0,2}(?: \([A-Z][A-Z\d_]*\))?(?::| +[-–—|] *)?[*`]{0,2} \(?(?:version:? )?"
    r"|@|(?=[>=^~]))"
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


class _Tool(NamedTuple):
    """A well-known tool: the packages that provide it, and the tools that do the same job."""

    packages: list[str]
    rivals: list[str]


def _tools() -> dict[str, _Tool]:
    tools: dict[str, _Tool] = {}
    for line in _RIVALS.strip().splitlines():
        family = dict(member.partition("=")[::2] for member in line.split())
        for name, packages in family.items():
            tool = tools.setdefault(name, _Tool((packages or name).split(","), []))
            tool.rivals.extend(other for other in family if other != name)
    return tools


_TOOLS = _tools()
_TOOL = re.compile(rf"(?i)(?<![\w./@-])(?:{'|'.join(_TOOLS)})(?![\w/'’-]|\.\w)")
_ALSO_WORDS = ("black", "rollup", "biome", "flask", "husky", "drizzle", "sphinx", "clap", "ty")


def stale_tools(evidence: RepoEvidence, excerpt: Excerpt) -> Iterator[StaleClaim]:
    for written, at, proof in _judged_tools(evidence, excerpt):
        place = excerpt.text, at, at + len(written)
        # A heading that is only a tool's name opens a guide to it.
        if proof and not (is_ruled_out(*place) or is_aside(*place) or excerpt.text[0] == "#"):
            yield proof.about("tool", written, at)


def _judged_tools(
    evidence: RepoEvidence, excerpt: Excerpt
) -> Iterator[tuple[str, int, Proof | None]]:
    lines = list(excerpt.command_lines())
    for stretch in (*excerpt.prose, *(line for line in lines if line.language is not None)):
        for match in _TOOL.finditer(stretch.text):
            at, name = stretch.offset + match.start(), match[0].lower()
            is_code = any(0 <= at - line.offset < len(line.text) for line in lines)
            if is_code or match[0] not in _ALSO_WORDS:
                around = sentence(excerpt.text, at, at + len(name))
                yield match[0], at, _known_tool(evidence, name, around)
    for span in excerpt.spans:
        if (
            _PACKAGE.fullmatch(span.text)
            and span.text not in _TOOLS
            and not has_extension(span.text)
        ):
            yield span.text, span.offset, _dependency(evidence, span.text)
    for stretch in excerpt.prose:
        for word in _PROPER_NAME.finditer(stretch.text):
            if word[0].lower() not in _TOOLS:
                yield word[0], stretch.offset + word.start(), _dependency(evidence, word[0])
    for line in lines:
        for match in _INSTALL.finditer(line.text):
            proof = _package_manager(evidence, match[2] or match[3])
            if match[2] and not proof:
                proof = _other_manager_declared(evidence, match[2], match[1], "install")
            yield match[1], line.offset + match.start(1), proof
        for start, end, call in calls(line.text, in_code=True):
            written, at = line.text[start:end], line.offset + start
            if call.runner in PACKAGE_MANAGERS and _is_a_script(evidence, call.name):
                # The managers differ in how they take options and pass on arguments.
                is_plain = written.count(" ") <= 1 + call.said_run and "-" not in line.text[end:]
                rest = f"run {call.name}" if is_plain else None
                yield written, at, _other_manager_declared(evidence, call.runner, written, rest)


def _known_tool(evidence: RepoEvidence, name: str, around: str) -> Proof | None:
    manifests, tool = evidence.manifests, _TOOLS[name]
    if _manifest_with(evidence, name) or _NOT_OURS.search(around) or not manifests.are_readable:
        return None
    drop = _last_drop(evidence, tool.packages)
    rivals = {rival: path for rival in tool.rivals if (path := _manifest_with(evidence, rival))}
    if not (drop or rivals) or _is_set_up(evidence, name):
        return None
    # In a list of tools that the repo lacks, it is an option and not a claim.
    if any(re.search(rf"\b{other}\b", around) for other in set(tool.rivals) - rivals.keys()):
        return None
    instead = "".join(f" {path} has {rival}." for rival, path in list(rivals.items())[:1])
    if drop:
        detail = f"`{name}` is in no manifest. It left {drop.path} in {drop.commit}.{instead}"
        return Proof(detail, drop.commit.id, is_weak=True)
    # Beside its rival it is being compared, and not claimed.
    if any(rival in around for rival in rivals):
        return None
    return Proof(f"`{name}` is in no manifest.{instead}", is_weak=True)


def _manifest_with(evidence: RepoEvidence, name: str) -> str | None:
    return next(filter(None, map(evidence.manifests.dependencies.get, _TOOLS[name].packages)), None)


def _last_drop(evidence: RepoEvidence, packages: list[str]) -> Dropped | None:
    drops = (drop for name in packages for drop in evidence.manifests.drops(DEPENDENCY, name))
    return next((drop for drop in drops if not SAMPLE.search(drop.path)), None)


def _is_set_up(evidence: RepoEvidence, name: str) -> bool:
    """Whether a config file or a CI job shows that the tool is installed some other way."""
    tree, manifests = evidence.tree, evidence.manifests.now
    config = re.compile(
        rf"(?:^|/)\.?{name}(?:rc|\.config|\.(?:jsonc?|toml|ya?ml|ini)$|$)|^\.{name}/"
    )
    runs = re.compile(rf"(?<![\w./@-]){name}(?![\w/-])|\btool\.{name}\]|/(?:mirrors-)?{name}\s")
    for path in tree.files:
        if name in path and config.search(path):
            return True
        is_setup = path in manifests or _SETS_UP_TOOLS.search(path)
        if is_setup and runs.search(re.sub(r"#.*", "", text_of(tree.read(path)))):
            return True
    return False


def _dependency(evidence: RepoEvidence, written: str) -> Proof | None:
    name, manifests = package_name(written), evidence.manifests
    if name in manifests.dependencies or not (drop := _last_drop(evidence, [name])):
        return None
    is_successor = any(other.startswith(f"{name}/v") for other in manifests.dependencies)
    is_own = any(package_name(manifest.package) == name for manifest in manifests.now.values())
    # A plain name may mean something else, and a package may come with another one.
    is_still_used = "/" not in name and evidence.source.has_any_spelling(name)
    if is_successor or is_own or is_still_used or not manifests.are_readable:
        return None
    detail = f"`{written}` is in no manifest. It left {drop.path} in {drop.commit}."
    return Proof(detail, drop.commit.id, is_weak=True)


def _package_manager(evidence: RepoEvidence, name: str) -> Proof | None:
    (family,) = (family for family in _LOCK_FILES if name in family)
    index = evidence.tree.index
    if any(map(index.ending, family[name])):
        return None
    rivals = (lock for locks in family.values() for lock in locks if lock in index)
    rival = next(rivals, None)
    gone = rival and next((lock for lock in family[name] if lock in evidence.history.gone), None)
    if not gone:
        return None
    commit = evidence.history.last(gone).commit
    detail = f"The repo has `{rival}` now. `{gone}` was removed in {commit}."
    return Proof(detail, commit.id, is_weak=True)


class _Requirement(NamedTuple):
    """The version of a package or a runtime that one manifest asks for."""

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


def _is_a_script(evidence: RepoEvidence, name: str) -> bool:
    return any(m.runner == "npm" and name in m.recipes for m in evidence.manifests.now.values())


def _other_manager_declared(
    evidence: RepoEvidence, name: str, written: str, rest: str | None
) -> Proof | None:
    """Proof that `packageManager` and a lock file both name another. `rest` makes the fix."""
    locks, index = _LOCK_FILES[0], evidence.tree.index
    declared = {
        manifest.package_manager: path
        for path, manifest in reversed(evidence.manifests.now.items())
        if manifest.package_manager in locks and not SAMPLE.search(path)
    }
    own_locks = (path for lock in locks[name] for path in index.ending(lock))
    if len(declared) != 1 or name in declared or not all(map(SAMPLE.search, own_locks)):
        return None
    ((rival, path),) = declared.items()
    if not (lock := next((lock for lock in locks[rival] if split(path)[0] + lock in index), None)):
        return None
    detail = f"`{written}` uses {name}, but `packageManager` in {path} and `{lock}` say {rival}."
    return Proof(detail, replacement=rest and f"{rival} {rest}", is_weak=True)


def stale_versions(evidence: RepoEvidence, excerpt: Excerpt) -> Iterator[StaleClaim]:
    for stretch in excerpt.prose:
        for claim in _CLAIM.finditer(stretch.text):
            start, end = stretch.offset + claim.start(), stretch.offset + claim.end()
            proof = _judge_version(evidence, excerpt, claim)
            if proof is None or _RANGE.match(excerpt.text, end):
                continue
            if not _INTRODUCED.search(excerpt.text[max(start - 60, 0) : start].rpartition("\n")[2]):
                continue
            place = excerpt.text, start, end
            is_no_claim = _NOT_A_CLAIM.search(sentence(*place)) or is_aside(*place)
            if not (is_no_claim or is_ruled_out(*place)):
                yield proof.about("version", claim[0], start)
        for own in _OWN_VERSION.finditer(stretch.text):
            if proof := _own_version(evidence, excerpt, own[1]):
                yield proof.about("version", own[1], stretch.offset + own.start(1))


def _own_version(evidence: RepoEvidence, excerpt: Excerpt, claimed: str) -> Proof | None:
    released = {path: m.version for path, m in evidence.manifests.now.items() if m.version}
    nearest = [path for path in released if split(path)[0] in excerpt.folders]
    # A version such as 0.0.0 is filled in at release.
    if (
        len(nearest) != 1
        or claimed in released.values()
        or released[nearest[0]].startswith("0.0.0")
    ):
        return None
    now = released[nearest[0]]
    return Proof(f"{nearest[0]} has version {now}, not {claimed}.", replacement=now, is_weak=True)


def _judge_version(evidence: RepoEvidence, excerpt: Excerpt, claim: re.Match[str]) -> Proof | None:
    name = claim["name"].lower()
    name = _ALIASES.get(name, package_name(name).replace(" ", "-"))
    claimed = _numbers(claim["version"])
    # In "retry 3 times" and "the next 5 lines" a package's name is only a word.
    is_marked = len(claimed) > 1 or claim["open"] or claim["sign"] or "v" in claim["joint"]
    is_a_word = claim["name"].islower() or re.match(r" [a-z]+s\b", claim.string[claim.end() :][:30])
    if (is_a_word or re.search(r"[-–—|(] *$", claim["joint"])) and not is_marked:
        return None
    if name == "rust" and claimed[0] > 2000:
        name = "edition"
    manifests = {p: m for p, m in evidence.manifests.now.items() if not SAMPLE.search(p)}
    asked = _asked(name, {p: m for p, m in manifests.items() if p.startswith(excerpt.folders)})
    asked = asked or _asked(name, manifests) or _asked(f"{name}-dom", manifests)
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
    # A fix of "React Router 6 (6.2.0)" that changed only the first number would be a new mistake.
    line = claim.string[: claim.start()].rpartition("\n")[2]
    line += claim.string[claim.end() :].partition("\n")[0]
    if re.search(rf"(?<![\w.])(?:v{claimed[0]}\b|{claimed[0]}\.[\dx]|\({claimed[0]}\))", line):
        fix = None
    detail = f"{first.path} asks for {name} `{first.written}`, not {claim['version']}."
    return Proof(detail, replacement=fix, is_weak=True)


def _asked(name: str, manifests: dict[str, Manifest]) -> list[_Requirement | None]:
    """What each manifest asks for. None is a requirement such as `1 || 2`, which proves nothing."""
    found: list[_Requirement | None] = []
    for path, manifest in manifests.items():
        written = manifest.runtimes.get(name) or manifest.dependencies.get(name, "")
        parts = (_SPEC.fullmatch(part) for part in re.split(r",\s*|(?<=\d) +", written))
        if "|" in written:
            found.append(None)
        elif spec := next(filter(None, parts), None):
            is_runtime = name in manifest.runtimes
            found.append(
                _Requirement(path, written, _numbers(spec[2]), spec[1][:1] == ">", is_runtime)
            )
    return found


def _numbers(version: str) -> Version:
    return tuple(int(part[:9]) for part in version.split("."))
