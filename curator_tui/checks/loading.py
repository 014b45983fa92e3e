"""Checks on whole files: whether an agent loads them, and loads all of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from curator_tui.checks.findings import Finding, Fix, passage_of
from curator_tui.checks.references.finder import ReferenceFinder
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent, RuleFiles
from curator_tui.instructions.agents.registry import AGENTS, kind_of, tightest_limit
from curator_tui.instructions.discover import paths_of, repo_files, skill_files, skill_readers
from curator_tui.instructions.editing.suggestions import suggestions
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.outline import Outline
from curator_tui.instructions.plan import Plan
from curator_tui.text.markdown import front_matter
from curator_tui.text.markdown.document import Document

_NEAR = 0.9
_NAMED = 5
_LONGEST_DESCRIPTION = 1024
_SCOPE_KEYS = {"paths", "globs", "applyto", "alwaysapply"}


class _SkillFault(NamedTuple):
    """A reason for which some agents skip a skill."""

    name: str
    """One of those in `Agent.refused_skills`."""
    detail: str
    line: int = 1


def unloaded_files(root: Path, references: ReferenceFinder | None) -> Iterator[Finding]:
    """The skills and rule files that an agent will never read."""
    disk = RepoFiles(root)
    skills = skill_files(root)
    rules = filter(_may_be_a_rule_file, repo_files(root, ".md", ".mdc"))
    for name in dict.fromkeys((*skills, *rules)):
        try:
            document = disk.document(disk.check(name))
        except (CuratorError, OSError):
            continue
        if name in skills:
            yield from _refused_skill(root, name, document.lines)
        elif misnamed := _misnamed_rule(name, document.lines):
            yield misnamed
        elif references:
            yield from _stale_globs(name, document, references)


def _refused_skill(root: Path, name: str, lines: Sequence[str]) -> Iterator[Finding]:
    if fault := skill_fault(lines):
        strict = [agent for agent in AGENTS.values() if fault.name in agent.refused_skills]
        readers = [agent for agent in strict if agent in skill_readers(root, name)]
        who = " and ".join(agent.title for agent in readers or strict)
        outcome = "will not load it" if readers else "would refuse it, and other agents may"
        detail = f"The skill {fault.detail}. {who} {outcome}."
        yield Finding("cannot-load", None, detail, reference=fault.name, file=name, line=fault.line)


def skill_fault(lines: Sequence[str]) -> _SkillFault | None:
    import yaml

    if not (length := front_matter.length(lines)):
        return _SkillFault("no front matter", "has no front matter between two `---` lines")
    try:
        header = yaml.load("\n".join(lines[: length - 1]), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        detail = "has front matter that is not valid YAML, perhaps as a value needs quotes"
        return _SkillFault("invalid YAML", detail, mark.line + 1 if mark else 1)
    description = header.get("description") if isinstance(header, dict) else None
    if not (isinstance(description, str) and description.strip()):
        return _SkillFault("no description", "has no description in its front matter")
    if (size := len(description.strip())) > _LONGEST_DESCRIPTION:
        detail = (
            f"has a description of {size:,} characters, over the {_LONGEST_DESCRIPTION:,} allowed"
        )
        return _SkillFault("long description", detail, _line_with("description", lines))
    return None


def _rule_reader(name: str) -> tuple[Agent, RuleFiles] | None:
    """The agent in whose folder of rules a file is."""
    for agent in AGENTS.values():
        if agent.rules and f"/{agent.rules.folder}/" in f"/{name}":
            return agent, agent.rules
    return None


def _may_be_a_rule_file(name: str) -> bool:
    """Every tool keeps its rule files in a hidden folder."""
    return "/." in f"/{name}" and bool(kind_of(name) or _rule_reader(name))


def _misnamed_rule(name: str, lines: Sequence[str]) -> Finding | None:
    """A file whose front matter shows that it is meant as a rule, but that has the wrong ending."""
    if (reader := _rule_reader(name)) is None:
        return None
    agent, rules = reader
    if name.endswith(rules.suffix) or _SCOPE_KEYS.isdisjoint(front_matter.read(lines)):
        return None
    detail = (
        f"{agent.title} reads only `*{rules.suffix}` in {rules.folder}, so it will not load this."
    )
    return Finding("cannot-load", None, detail, reference="wrong ending", file=name, line=1)


def _stale_globs(name: str, document: Document, references: ReferenceFinder) -> Iterator[Finding]:
    # The globs of a file that Curator renders are checked on its entries.
    if (reader := _rule_reader(name)) and reader[1].is_ours(name):
        return
    folder = kind.folder if (kind := kind_of(name)) else ""
    for glob in paths_of(name, document):
        if proof := references.stale_scope(glob):
            written = glob.removeprefix(folder)
            line = _line_with(written, document.lines)
            yield Finding(
                "stale-reference",
                None,
                proof.detail,
                (),
                written,
                file=name,
                line=line,
                kind="path",
            )


def _line_with(words: str, lines: Sequence[str]) -> int:
    return next((number for number, line in enumerate(lines, start=1) if words in line), 1)


def over_budget(root: Path, plan: Plan) -> Iterator[Finding]:
    """Files near an agent's limit in bytes, which counts every AGENTS.md down to a folder."""
    agent = tightest_limit(plan.agents or AGENTS.values())
    if not (agent and (limit := agent.byte_limit)):
        return
    planned = {file.name: len(file.new or b"") for file in plan.files}
    names = {*repo_files(root, COMMON_FILE), *planned}
    real = {name: plan.disk.real_name(name) for name in names if Path(name).name == COMMON_FILE}
    sizes = {
        name: planned[file] if file in planned else (root / file).stat().st_size
        for name, file in real.items()
        if file in planned or (root / file).is_file()
    }
    reported: set[str] = set()
    for name in sorted(sizes, key=lambda name: (len(name), name)):
        chain = {other for other in sizes if name.startswith(other.removesuffix(COMMON_FILE))}
        total = sum(sizes[other] for other in chain)
        if total >= _NEAR * limit and not chain & reported:
            reported.add(name)
            state = "passes" if total > limit else "is near"
            detail = f"At {total:,} bytes, {name} {state} the {limit:,} that {agent.title} reads."
            largest = real[max(sorted(chain), key=sizes.__getitem__)]
            yield _with_advice(Finding("budget", None, detail, file=name), plan, largest)


def _with_advice(finding: Finding, plan: Plan, name: str) -> Finding:
    try:
        outline = Outline(plan, name)
    except CuratorError:
        return finding
    sections = [one.extraction.section for one in suggestions(plan, outline)[:_NAMED]]
    listed = ", ".join(f"“{section.title}” ({section.size:,} bytes)" for section in sections)
    advice = f"Sections of {name} that `curator extract` could take out of every prompt: {listed}."
    if not sections:
        advice = "It has no large section that is not one of rules. Shorten it, or add headings."
    # The inbox lists entries, so the finding is filed under the first of the largest section.
    about = sections[0] if sections else outline.whole
    inside = (plan.entries.get(one.piece.owner) for one in outline.entries(about.line, about.end))
    entry = next(filter(None, inside), None)
    return finding._replace(
        passage=passage_of(entry) if entry else None,
        detail=f"{finding.detail} {advice}",
        fix=Fix("extract sections", extract_from=name) if sections else None,
    )
