"""Names of code, environment variables and HTTP routes that the source had, and has no more."""

import re
from collections.abc import Iterator
from itertools import product

from curator_tui.checks.references.evidence import (
    ClaimKind,
    Proof,
    RepoEvidence,
    StaleClaim,
    removed,
)
from curator_tui.checks.references.excerpt import (
    SHELLS,
    Excerpt,
    Stretch,
    is_placeholder,
    is_ruled_out,
)
from curator_tui.checks.references.source import CODE, FIELD, VARIABLE, folded, route_segments

# Two or more words in one name, as no word of English is written.
_NAME = re.compile(
    r"(?<![\w/-])(?=\w{6})(?:_*[A-Za-z][A-Za-z0-9]*_\w+|[A-Za-z][A-Za-z0-9]*?[a-z0-9][A-Z]\w*"
    r"|[A-Z]{3,}[a-z]{2}\w*)"
    r"(?![\w/*<{-]|\.(?:[a-z]{1,4}|\w+\.[a-z]{1,4})\b(?!\())",
    re.ASCII,
)
_DOTTED = re.compile(r"[a-z_]\w*(?:\.\w+)+(?=(?:\(\))?$)", re.ASCII)
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import) ([a-z_]\w*(?:\.\w+)+)", re.ASCII)
_ROUTE = re.compile(
    r"(?:\b(?:GET|POST|PUT|PATCH|DELETE)[*`]*(?: +| *\| *)`?|`(?=/api/))"
    r"(/[\w/{}<>\[\]:$-]*[\w}>\]])"
    r"(?!\.?\w)"
)
_NOT_CODE = ("mermaid", "plantuml", "dot", "markdown", "md", "diff")
_DEFINES = r"(?:def|class|function|func|fn|const|let|var|type|interface|struct|enum|as|for)"
_BAD_EXAMPLE = re.compile(r"(?i)[❌🚫]|(?:#|//) *(?:bad|wrong|avoid|don't|old|before|deprecated)\b")


def stale_symbols(evidence: RepoEvidence, excerpt: Excerpt) -> Iterator[StaleClaim]:
    for stretch in (one for one in excerpt.stretches if one.language not in _NOT_CODE):
        for name in _NAME.finditer(stretch.text):
            at = stretch.offset + name.start()
            if stale := _judge_name(evidence, excerpt, stretch, name[0], at):
                yield stale
    dotted = [(m[0], span.offset) for span in excerpt.spans if (m := _DOTTED.match(span.text))]
    for block in excerpt.blocks:
        dotted += [(m[1], block.offset + m.start(1)) for m in _IMPORT.finditer(block.text)]
    for written, at in dotted:
        proof = _judge_module(evidence, written)
        if proof and not is_ruled_out(excerpt.text, at, at + len(written)):
            yield proof.about("symbol", written, at)


def _judge_name(
    evidence: RepoEvidence, excerpt: Excerpt, stretch: Stretch, name: str, at: int
) -> StaleClaim | None:
    source = evidence.source
    if source.has_any_spelling(name) or not (removal := source.removal(name)):
        return None
    text, end = excerpt.text, at + len(name)
    if re.match(r"(?i)_*(?:my|your|foo|example)", name):
        return None
    is_code = stretch.language is not None and stretch.language not in SHELLS
    if _is_illustration(name, stretch) if is_code else is_ruled_out(text, at, end):
        return None
    # A field's name is common enough to mean something else, unless it is singled out.
    if removal.role == FIELD and not any(
        at == s.offset + len(s.text) - len(name) for s in excerpt.spans
    ):
        return None
    is_variable = removal.role == VARIABLE
    is_filled_in = text[at - 1 : at] == "<" or f"{name}=$(" in text
    if (is_variable and is_filled_in) or (removal.role == FIELD and excerpt.is_generic):
        return None
    if is_variable and not _is_own_variable(evidence, name, removal.path):
        return None
    kind: ClaimKind = "env" if is_variable else "symbol"
    may_be_made_up = is_placeholder(name) and len(re.findall("_|[a-z][A-Z]", name)) < 2
    detail = f"`{name}` is in no source file. It left {removal.path} in {removal.commit}."
    return Proof(detail, removal.commit.id, is_weak=may_be_made_up).about(kind, name, at)


def _is_illustration(name: str, block: Stretch) -> bool:
    """Whether an example makes the name up itself, or shows what not to do."""
    # Examples are full of names like `fetchData`, and most repos have had one at some time.
    if re.fullmatch(r"[a-z]+[A-Z_][a-z]+", name):
        return True
    defines = rf"\b{_DEFINES} (?:\([^)\n]*\) )?{name}\b|(?<![.\w]){name} ?(?::?=|:)"
    return bool(re.search(defines, block.text) or _BAD_EXAMPLE.search(block.text))


def _is_own_variable(evidence: RepoEvidence, name: str, last_in: str) -> bool:
    """False for what a library reads by itself, or what the code puts together from a prefix."""
    source = evidence.source
    for cut in (match.end() for match in re.finditer("_", name)):
        if source.has(name[:cut]) and (
            source.has_any_spelling(name[cut:]) or not last_in.endswith(CODE)
        ):
            return False
    first = name.partition("_")[0].lower()
    if first in ("node", "npm", "rust", "cargo", "java", "git", "github", "http", "https", "cgo"):
        return False
    manifests = evidence.manifests
    is_ours = any(first in manifest.package.lower() for manifest in manifests.now.values())
    return is_ours or first not in manifests.dependencies


def _judge_module(evidence: RepoEvidence, written: str) -> Proof | None:
    """`shop.billing` in Python and `billing.Plan` in Go name folders or files."""
    index, parts = evidence.tree.index, written.split(".")
    is_go = len(parts) == 2 and parts[1][:1].isupper()
    modules = ["/".join(parts[:depth]) for depth in range(2, len(parts) + 1)]
    if is_go and any(evidence.history.gone.matching(f"{parts[0]}/*.go")):
        is_known = index.ending(f"{parts[0]}/") or evidence.source.has(written)
        modules = [] if is_known else parts[:1]
    elif not index.ending(f"{parts[0]}/__init__.py"):
        return None
    for module in modules:
        if index.ending(f"{module}/") or index.ending(f"{module}.py"):
            continue
        history = evidence.history
        gone = history.gone.ending(f"{module}/") + history.gone.ending(f"{module}.py")
        if not gone or evidence.source.has(written):
            return None
        last = min(gone, key=lambda path: (history.last(path).age, path))
        return removed(f"`{written}` needs `{last}`, which", history.last(last).commit)
    return None


def stale_routes(evidence: RepoEvidence, excerpt: Excerpt) -> Iterator[StaleClaim]:
    """Routes such as `GET /api/fares`, which the code once served or called."""
    for route in _ROUTE.finditer(excerpt.text):
        proof = _judge_route(evidence, route[1])
        if proof and not is_ruled_out(excerpt.text, *route.span(1)):
            yield proof.about("route", route[1], route.start(1))


def _judge_route(evidence: RepoEvidence, route: str) -> Proof | None:
    """Code builds a route from prefixes, so it is stale only if a whole segment has gone."""
    source, history, segments = evidence.source, evidence.history, route_segments(route)
    for at, segment in enumerate(segments):
        if folded(segment) in source.route_words:
            continue
        for start, end in product(range(at + 1), range(len(segments), at, -1)):
            if removal := source.removal("/" + "/".join(segments[start:end])):
                detail = f"`{route}` is in no source file. It left {removal.path} in"
                return Proof(f"{detail} {removal.commit}.", removal.commit.id)
        # Some frameworks take routes from the names of files.
        place = "/".join(segments[: at + 1])
        for ending in ("/", *CODE) if at else ():
            for path in sorted(history.gone.ending(place + ending)):
                return removed(f"`{route}` needs `{path}`, which", history.last(path).commit)
    return None
