"""Flags and subcommands given to the repo's own programs that its source does not know."""

import re
from collections.abc import Iterator

from curator_tui.checks.references.evidence import Evidence
from curator_tui.checks.references.excerpt import Excerpt
from curator_tui.checks.references.verdict import Stale, Verdict
from curator_tui.checks.references.wording import is_placeholder

_CALL = re.compile(
    r"(?:^|[$;&|] )\s*(?:(?:uv|poetry) run |npx )?(?:\.?/?[\w.-]+/)*(?P<program>[a-z][\w-]*)"
    r"(?P<rest> [^;&|\n]*)"
)
_FLAG = re.compile(r"(?<= )--(?:no-)?([a-z][a-z0-9]*(?:-[a-z0-9]+)*)(?![\w*-])")
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'| -- .*")


def stale_flags(evidence: Evidence, excerpt: Excerpt) -> Iterator[Stale]:
    for line in excerpt.command_lines():
        for call in _CALL.finditer(line.text) if " --" in line.text else ():
            if not _is_own_program(evidence, call["program"]):
                continue
            rest = _QUOTED.sub(lambda quoted: " " * len(quoted[0]), call["rest"])
            for flag in _FLAG.finditer(rest):
                if not (is_placeholder(flag[1]) or _is_known(evidence, flag[0], flag[1])):
                    detail = (
                        f"`{call['program']}` is built here, and no source file has `{flag[0]}`."
                    )
                    at = line.offset + call.start("rest") + flag.start()
                    yield Verdict(detail, is_weak=True).on("command", flag[0], at)


def _is_own_program(evidence: Evidence, name: str) -> bool:
    if any(name in manifest.programs for manifest in evidence.declared.now.values()):
        return True
    tree = evidence.tree
    is_crate = any(
        manifest.package == name and f"{path.removesuffix('Cargo.toml')}src/main.rs" in tree.files
        for path, manifest in evidence.declared.now.items()
    )
    return is_crate or bool(tree.index.ending(f"cmd/{name}/main.go") or f"exe/{name}" in tree.files)


def _is_known(evidence: Evidence, written: str, name: str) -> bool:
    return any(map(evidence.source.has_any_spelling, (name, written)))
