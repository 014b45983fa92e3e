"""Tools and dependencies that left the manifests, or whose place a rival has."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from curator_tui.checks.references.declared import DEPENDENCY, SAMPLE, Drop
from curator_tui.checks.references.evidence import Evidence
from curator_tui.checks.references.excerpt import Excerpt
from curator_tui.checks.references.manifests import package_name
from curator_tui.checks.references.mentions import has_extension
from curator_tui.checks.references.tree import text_of
from curator_tui.checks.references.verdict import Stale, Verdict
from curator_tui.checks.references.wording import is_aside, is_ruled_out, sentence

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
    r"(?:^|[$;&] )\s*((npm|yarn|pnpm|bun) (?:install|ci)(?= *(?:$|[;&]))"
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


class _Tool(NamedTuple):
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


def stale_tools(evidence: Evidence, excerpt: Excerpt) -> Iterator[Stale]:
    for written, at, verdict in _judged(evidence, excerpt):
        place = excerpt.text, at, at + len(written)
        # A heading that is only a tool's name opens a guide to it.
        if verdict and not (is_ruled_out(*place) or is_aside(*place) or excerpt.text[0] == "#"):
            yield verdict.on("tool", written, at)


def _judged(evidence: Evidence, excerpt: Excerpt) -> Iterator[tuple[str, int, Verdict | None]]:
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
            verdict = _package_manager(evidence, match[2] or match[3])
            yield match[1], line.offset + match.start(1), verdict


def _known_tool(evidence: Evidence, name: str, around: str) -> Verdict | None:
    declared, tool = evidence.declared, _TOOLS[name]
    if _manifest_with(evidence, name) or _NOT_OURS.search(around) or not declared.are_readable:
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
        return Verdict(detail, drop.commit.id, is_weak=True)
    # Beside its rival it is being compared, and not claimed.
    if any(rival in around for rival in rivals):
        return None
    return Verdict(f"`{name}` is in no manifest.{instead}", is_weak=True)


def _manifest_with(evidence: Evidence, name: str) -> str | None:
    return next(filter(None, map(evidence.declared.dependencies.get, _TOOLS[name].packages)), None)


def _last_drop(evidence: Evidence, packages: list[str]) -> Drop | None:
    drops = (drop for name in packages for drop in evidence.declared.drops(DEPENDENCY, name))
    return next((drop for drop in drops if not SAMPLE.search(drop.path)), None)


def _is_set_up(evidence: Evidence, name: str) -> bool:
    """A tool that is installed some other way has a config file, or a job that runs it."""
    tree, manifests = evidence.tree, evidence.declared.now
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


def _dependency(evidence: Evidence, written: str) -> Verdict | None:
    name, declared = package_name(written), evidence.declared
    if name in declared.dependencies or not (drop := _last_drop(evidence, [name])):
        return None
    is_successor = any(other.startswith(f"{name}/v") for other in declared.dependencies)
    is_own = any(package_name(manifest.package) == name for manifest in declared.now.values())
    # A plain name may mean something else, and a package may come with another one.
    is_still_used = "/" not in name and evidence.source.has_any_spelling(name)
    if is_successor or is_own or is_still_used or not declared.are_readable:
        return None
    detail = f"`{written}` is in no manifest. It left {drop.path} in {drop.commit}."
    return Verdict(detail, drop.commit.id, is_weak=True)


def _package_manager(evidence: Evidence, name: str) -> Verdict | None:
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
    return Verdict(detail, commit.id, is_weak=True)
