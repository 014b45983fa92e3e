"""`curator.files`: rendering, adopting, auditing and rearranging instruction files.

A write to the user's files has two steps, so that a front end can show it first. A `plan_...`
method works out the new bytes. Another method takes that plan, and refuses it if the files or the
entries have changed since.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions import staging
from curator_tui.instructions.agents.loader import loads
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.instructions.editing.editor import Editor, Rearrangement
from curator_tui.instructions.outline import Outline, Section, file_names, outline_of
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render import preview
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.lanes import LANES
from curator_tui.model.names import Scope
from curator_tui.review import documents
from curator_tui.review.receipts import Receipt
from curator_tui.store import repo_tools
from curator_tui.store.store import Slice

if TYPE_CHECKING:
    from curator_tui.api.curator import Curator
    from curator_tui.api.reading import Ref
    from curator_tui.audit.intake import AuditResult
    from curator_tui.audit.request import AuditRequest, Subject
    from curator_tui.checks.findings import Finding
    from curator_tui.instructions.agents.loader import Loads
    from curator_tui.instructions.bootstrap.adopt import Adoption
    from curator_tui.instructions.bootstrap.survey import Survey
    from curator_tui.instructions.editing.extract import Extraction
    from curator_tui.instructions.file_list import Audience
    from curator_tui.model.correction import Correction
    from curator_tui.overview.fixes import PlannedFix
    from curator_tui.overview.single_source import Kept, NearDuplicate, SingleSource

Scopes = Scope | Literal["both"]


class BootstrapResult(NamedTuple):
    """What a bootstrap did, or would do."""

    adopted: int
    files: list[str]
    """The files that the entries come from."""
    plan: Plan
    news: list[str]
    """A sentence for each agent that loads something new."""
    near_duplicates: Sequence[NearDuplicate] = ()
    """With `single_source`, the pairs of which both sides are kept."""

    def to_dict(self) -> dict[str, object]:
        pairs = [[{"file": s.file, "text": s.text} for s in pair] for pair in self.near_duplicates]
        found = {"adopted": self.adopted, "from": self.files, "near_duplicates": pairs}
        return found | self.plan.to_dict()


class ExtractResult(NamedTuple):
    """What extracting sections did, or would do."""

    file: str
    titles: list[str]
    plan: Plan
    """The render that follows it."""
    file_tokens: tuple[int, int]
    """The size of the file, before and after."""
    tokens: dict[str, tuple[int, int]]
    """By agent, the size of every prompt, before and after."""
    warnings: list[str]
    change: Rearrangement

    @property
    def entries(self) -> list[str]:
        """The ids of the entries that leave the file."""
        return self.change.about

    def to_dict(self) -> dict[str, object]:
        tokens = {agent: {"before": a, "after": b} for agent, (a, b) in self.tokens.items()}
        more = {"entries": self.entries, "tokens": tokens, "warnings": self.warnings}
        return self.plan.to_dict() | more


class SectionResult(NamedTuple):
    """What moving or renaming a section did."""

    receipt: Receipt
    warnings: list[str]


class OpenSection(NamedTuple):
    """A section of a file, with the render plan in which it was found."""

    plan: Plan
    section: Section


class FileOperations:
    """The methods of `curator.files`."""

    def __init__(self, curator: Curator) -> None:
        self._curator, self._workspace = curator, curator.workspace

    def locate(self, file: str) -> tuple[Scope, str]:
        """The scope and name of a file: one of the repo's, or else one of the person's own."""
        root = self._workspace.root
        path = Path(os.path.abspath(self._workspace.start / os.path.expanduser(file)))
        if not path.exists() and (root / file).exists():
            path = Path(os.path.abspath(root / file))
        if path.is_relative_to(root):
            return "project", path.relative_to(root).as_posix()
        return "global", str(path)

    def _own(self, plan: Plan) -> Plan:
        """The same plan with this `Curator`'s store, as another thread's may have made it."""
        store = self._curator.current().store(plan.store.scope)
        if store.folder != plan.store.folder:
            raise CuratorError("That plan is for git's index or for another repo, not these files.")
        return replace(plan, store=store)

    # Rendering

    def plan_render(
        self, *, scope: Scopes = "project", staged: bool = False
    ) -> list[preview.Rendering]:
        """What a render would write in each scope. `staged` looks at git's index instead."""
        workspace, scopes = self._curator.current(), _rendered_scopes(scope)
        if staged:
            return [staging.plan_staged(workspace)]
        self._require_checked_out(scopes)
        return [preview.with_news(plan_render(workspace, one)) for one in scopes]

    def publish(self, *plans: Plan) -> None:
        """Write the files of planned renders, and put their hand edits in the inbox."""
        documents.render(self._workspace, [self._own(plan) for plan in plans])

    def untracked(self) -> list[str]:
        """The store's files that `git commit -a` would leave out."""
        return staging.untracked_sources(self._workspace)

    def stage(self, plan: Plan) -> None:
        """Stage the project's store in git, together with the files of a published render."""
        staging.stage(self._workspace, [file.name for file in plan.files])

    def accept_edits(self, *files: str, scope: Scopes = "project") -> Receipt:
        """Approve the hand edits of these files, or of all. Flagged text is left waiting."""
        workspace, scopes = self._curator.current(), _rendered_scopes(scope)
        self._require_checked_out(scopes)
        receipts = [documents.accept_edits(workspace, one, files or None) for one in scopes]
        return Receipt(
            [entry for receipt in receipts for entry in receipt.entries],
            {one: change for receipt in receipts for one, change in receipt.changes.items()},
        )

    def _require_checked_out(self, scopes: Sequence[Scope]) -> None:
        if "project" in scopes:
            repo_tools.require_checked_out(self._workspace.project.folder)

    # Looking

    def loads(self, agent: str, *, folder: str = ".") -> Loads:
        """What an agent loads when it starts in that folder."""
        if agent not in AGENTS:
            raise CuratorError(f"Unknown agent '{agent}'. Choose from {', '.join(AGENTS)}.")
        root, start = self._workspace.root, self._curator.path(folder).resolve()
        if not (start.is_dir() and start.is_relative_to(root)):
            cause = f"{folder} is not a folder of this repo."
            raise CuratorError(f"{cause} Check the path after --dir.", without_flags=cause)
        return loads(AGENTS[agent], root, start)

    def outline(
        self, file: str | None = None, *, scope: Scope = "project"
    ) -> list[tuple[Outline, Audience]]:
        """One file, or each of a scope, as the next render will leave it, and who loads it."""
        from curator_tui.instructions.file_list import audiences

        scope, name = self.locate(file) if file else (scope, None)
        plan = plan_render(self._curator.current(), _rendered_scopes(scope)[0], thorough=False)
        found = [outline_of(plan, name)] if name else [Outline(plan, n) for n in file_names(plan)]
        readers = audiences(plan, found)
        return [(outline, readers[outline.name]) for outline in found]

    # Adopting and ejecting

    def bootstrap(
        self,
        *files: str,
        scope: Scope = "project",
        share: bool = False,
        skipped_too: bool = False,
        single_source: bool = False,
        dry_run: bool = False,
    ) -> BootstrapResult:
        """Adopt all of the hand-written text of these files, or of the usual ones, and render.

        `single_source` then has each agent's file import AGENTS.md, and drop what it repeats.
        """
        from curator_tui.instructions.bootstrap.survey import near_duplicate_notices

        names = [self.locate(file)[1] for file in files]
        found = self.survey(*names, scope=scope, skipped_too=skipped_too)
        adoption = self.plan_adoption(found, share=share)
        if single_source:
            fix, pairs = self.plan_single_source(adoption)
            fix.plan.warnings = [*found.notices, *fix.plan.warnings]
            news = preview.newly_seen(fix.plan)
            if not dry_run:
                self.apply_fix(fix)
            return BootstrapResult(adoption.adopted, adoption.files, fix.plan, news, pairs)
        plan, news = adoption.plan, preview.newly_seen(adoption.plan)
        alike = near_duplicate_notices(found) if share else []
        plan.warnings = [*found.notices, *alike, *preview.warnings(plan)]
        if not dry_run:
            self.adopt(adoption)
        return BootstrapResult(adoption.adopted, adoption.files, plan, news)

    def survey(self, *names: str, scope: Scope = "project", skipped_too: bool = False) -> Survey:
        """The text that could be adopted. The wizard lets a person untick some of it."""
        from curator_tui.instructions.bootstrap.survey import survey

        scope = _rendered_scopes(scope)[0]
        return survey(self._curator.current(), scope, files=names, skipped_too=skipped_too)

    def plan_adoption(
        self, survey: Survey, *, share: bool = False, merges: Mapping[str, str] | None = None
    ) -> Adoption:
        """The entries and files that adopting the survey's ticked text would give."""
        from curator_tui.instructions.bootstrap.adopt import prepare

        return prepare(self._curator.current(), survey, share=share, merges=merges)

    def adopt(self, adoption: Adoption) -> Receipt:
        """Carry out a planned adoption. The receipt is for `undo`, and lists no entries."""
        from curator_tui.instructions.bootstrap.adopt import adopt

        change = adopt(self._workspace, self._own_adoption(adoption))
        return Receipt([], {adoption.plan.store.scope: change.id} if change else {})

    def eject(
        self, file: str | None = None, *, scope: Scopes = "project", dry_run: bool = False
    ) -> list[Plan]:
        """Take the markers out of one file or of all, and stop rendering. A plan for each scope."""
        from curator_tui.instructions.bootstrap.eject import eject, plan_eject

        workspace = self._curator.current()
        named = [self.locate(file)] if file else [(one, None) for one in _rendered_scopes(scope)]
        plans = [plan_eject(workspace, one, name) for one, name in named]
        for plan in () if dry_run else plans:
            eject(workspace, plan, everything=not file)
        return plans

    def count_moved_out(self) -> int:
        """How many adopted entries were moved to lanes that do not render, and so left a file."""
        unrendered = [name for name, lane in LANES.items() if not lane.standing]
        return self._curator.current().project.count(Slice(unrendered, having={"adopted": [True]}))

    # The Overview's fixes, each of which starts from a planned adoption

    def plan_adoption_of(self, names: Collection[str] | None = None) -> Adoption:
        """Adopting only these files, or those in every prompt. Text that was skipped stays."""
        from curator_tui.overview.fixes import adoption_of

        return adoption_of(self._curator.current(), names)

    def plan_single_source(
        self, adoption: Adoption | None = None, kept: Kept | None = None
    ) -> SingleSource:
        """Making AGENTS.md the single source. `kept` settles an earlier plan's near-duplicates.

        Without `adoption`, a file in which nothing would change is not adopted.
        """
        from curator_tui.overview.single_source import least_adoption, plan_single_source

        adoption = adoption or least_adoption(self._curator.current())
        return plan_single_source(self._own_adoption(adoption), kept or {})

    def plan_corrections(self, adoption: Adoption, findings: Sequence[Finding]) -> PlannedFix:
        """Taking the corrected text that each of these findings suggests."""
        from curator_tui.overview.fixes import plan_corrections

        return plan_corrections(self._own_adoption(adoption), findings)

    def plan_extractions(self, adoption: Adoption, chosen: Sequence[Extraction]) -> PlannedFix:
        """Extracting these sections, as the adoption's plan has them."""
        from curator_tui.overview.fixes import plan_extractions

        return plan_extractions(self._own_adoption(adoption), chosen)

    def apply_fix(self, fix: PlannedFix) -> list[Receipt]:
        """Adopt, edit and render. There is a receipt for the adoption, and one for the edit."""
        from curator_tui.overview.fixes import carry_out

        return carry_out(self._workspace, fix._replace(adoption=self._own_adoption(fix.adoption)))

    def _own_adoption(self, adoption: Adoption) -> Adoption:
        return replace(adoption, plan=self._own(adoption.plan))

    # Auditing

    def audit(
        self,
        subject: Subject = None,
        *,
        everything: bool = False,
        lint: Sequence[Finding] | None = None,
    ) -> list[AuditRequest]:
        """The requests for an agent, one for each part. There are none if nothing is due.

        `subject` is FILE[#SECTION], one of lint's findings, some entries, or None for the repo.
        `everything` also asks about what was audited lately. `lint` saves running the checks.
        """
        from curator_tui.audit.intake import audited
        from curator_tui.audit.request import audit_requests

        workspace = self._curator.current()
        if isinstance(subject, str):
            file, mark, section = subject.partition("#")
            scope, name = self.locate(file)
            if scope != "project":
                raise CuratorError(f"{file} is outside this repo. Only its own files are audited.")
            subject = name + mark + section
        known = None if everything else audited(workspace)
        return audit_requests(workspace, subject, audited=known, lint=lint)

    def audit_reply(
        self, reply: object, *, request: str | None = None, agent: str | None = None
    ) -> AuditResult:
        """Check a reply (its text, or the parsed JSON), and put what is located in the inbox.

        `request` is the `label` of the request, if the reply does not repeat it. `agent` is who
        wrote it, if that is not the actor.
        """
        from curator_tui.audit.intake import take_reply
        from curator_tui.audit.reply import check_reply

        workspace = self._curator.current()
        return take_reply(workspace, check_reply(workspace, reply, request), agent)

    def audit_with(
        self,
        agent: str,
        request: AuditRequest,
        *,
        timeout: float | None = None,
        on_step: Callable[[str], object] = lambda _: None,
    ) -> AuditResult:
        """Have claude, codex or gemini answer one request, with tools that can only read."""
        from curator_tui.audit.programs import AUDIT_SECONDS, AgentTask, run_agent

        task = AgentTask(request.text("run"), self._workspace.root)
        reply = run_agent(agent, task, timeout or AUDIT_SECONDS, on_step=on_step)
        return self.audit_reply(reply, request=request.label, agent=agent)

    def locate_correction(
        self, correction: Correction, outline: Outline | None = None
    ) -> Correction:
        """The correction with its lines as they are now. Raises if it cannot be approved.

        `outline` is that of its file, and saves planning a render.
        """
        from curator_tui.review.corrections import locate

        return locate(self._curator.current(), correction, outline)

    # Sections

    def section(self, file: str, heading: str) -> OpenSection:
        """Find a section by its heading, the end of its path of headings, or its line number."""
        scope, name = self.locate(file)
        plan = plan_render(self._curator.current(), scope)
        return OpenSection(plan, outline_of(plan, name).find(heading))

    def same_section(
        self, outline: Outline, section: Section, *, plan: Plan | None = None
    ) -> OpenSection:
        """Find again a section that a person saw in `outline`, provided that it reads the same.

        `plan` is a render plan that the caller knows to be current. It saves making one.
        """
        workspace = self._curator.current()
        plan = self._own(plan) if plan else plan_render(workspace, outline.scope, thorough=False)
        return OpenSection(plan, Outline(plan, outline.name).find_again(section, outline))

    def shift_section(self, section: OpenSection, step: int) -> SectionResult:
        """Change places with the section before (-1) or after (1), at the same level."""
        from curator_tui.instructions.editing.sections import shift

        return self._arrange(section, lambda editor: shift(editor, section.section, step))

    def rename_section(self, section: OpenSection, title: str) -> SectionResult:
        """Give it another heading, and rewrite the links to it."""
        from curator_tui.instructions.editing.sections import rename

        return self._arrange(section, lambda editor: rename(editor, section.section, title))

    def move_section(self, section: OpenSection, to: str) -> SectionResult:
        """Put it at the end of another file, named as `outline` names it."""
        from curator_tui.instructions.editing.sections import move_to_file

        return self._arrange(section, lambda editor: move_to_file(editor, section.section, to))

    def _arrange(self, section: OpenSection, edit: Callable[[Editor], None]) -> SectionResult:
        editor = Editor(self._own(section.plan))
        edit(editor)
        change = editor.finish()
        receipt = documents.rearrange(self._workspace, "arrange", change)
        return SectionResult(receipt, change.warnings)

    def section_text(self, section: OpenSection) -> str:
        """The Markdown that `rewrite_section` replaces."""
        return documents.section_source(Editor(section.plan), section.section)

    def rewrite_section(self, section: OpenSection, text: str) -> Receipt:
        """Add, reword and retire entries until the section reads as `text`."""
        plan = self._own(section.plan)
        return documents.rewrite_section(self._workspace, plan, section.section, text)

    def place(self, *entries: Ref, where: str) -> Receipt:
        """Move entries to FILE#SECTION. A proposal goes there once it is approved."""
        return documents.place(self._workspace, self._curator.get_all(entries), where)

    # Extracting

    def extract(
        self,
        file: str,
        section: str,
        *,
        to: str | None = None,
        skill: str | None = None,
        paths: Sequence[str] = (),
        when: str = "",
        dry_run: bool = False,
    ) -> ExtractResult:
        """Move a section out of every prompt: to a document, a skill or a rule for some paths."""
        from curator_tui.instructions.editing.extract import Extraction, usual_document

        if sum(target is not None for target in (to, skill, paths or None)) > 1:
            raise CuratorError("Give only one of `to`, `skill` and `paths`.")
        plan, found = self.section(file, section)
        if skill is not None:
            extraction = Extraction(found, "skill", skill, when)
        elif paths:
            extraction = Extraction(found, "paths", ",".join(paths), when)
        else:
            document = self.locate(to)[1] if to else usual_document(plan, found)
            extraction = Extraction(found, "document", document, when)
        result = self.plan_extraction(plan, [extraction])
        if not dry_run:
            self.apply_extraction(result)
        return result

    def plan_extraction(self, plan: Plan, chosen: Sequence[Extraction]) -> ExtractResult:
        """What extracting these sections, all of one file in `plan`, would do."""
        from curator_tui.instructions.editing.extract import extract
        from curator_tui.instructions.editing.suggestions import order_warning
        from curator_tui.instructions.file_list import tokens_before_and_after

        editor = Editor(plan := self._own(plan))
        for extraction in chosen:
            extract(editor, extraction)
        change = editor.finish()
        after, outline = change.preview(), editor.outline(chosen[0].section.file)
        orders = [warning for one in chosen for warning in order_warning(outline, one.section)]
        return ExtractResult(
            outline.name,
            [one.section.title for one in chosen],
            after,
            (outline.whole.tokens, Outline(after, outline.name).whole.tokens),
            tokens_before_and_after(plan, after),
            [*orders, *change.warnings],
            change,
        )

    def apply_extraction(self, planned: ExtractResult) -> Receipt:
        """Record a planned extraction. The next render writes the files."""
        change = replace(planned.change, plan=self._own(planned.change.plan))
        return documents.rearrange(self._workspace, "extract", change)


def _rendered_scopes(scope: Scopes) -> list[Scope]:
    if scope == "private":
        raise CuratorError("Private entries are never rendered. Recall and the hook serve them.")
    return ["project", "global"] if scope == "both" else [scope]
