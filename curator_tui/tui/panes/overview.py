"""The Overview's rows and right panes. What their keys do is in `handlers/overview.py`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from curator_tui.checks.findings import Finding
from curator_tui.model.strings import one_line, plural
from curator_tui.review.describe import size_bar
from curator_tui.text.secrets import find_secrets
from curator_tui.tui import markdown, text
from curator_tui.tui.actions import keys_of
from curator_tui.tui.panes.lists import FILES, INBOX, Topic
from curator_tui.tui.widgets import Row

if TYPE_CHECKING:
    from curator_tui.overview.diagnosis import AgentPrompt, Concern, Remedy
    from curator_tui.tui.controller import Controller, Handler
    from curator_tui.tui.panes.browser import Browser

OVERVIEW = "overview"
_NEEDS_YOU, _UNREAD = "Needs you", "Not looked at yet"
_MOST_RULES, _MOST_FINDINGS, _MOST_SKILLS = 5, 30, 8
_SEE_FIRST = " You see the diff first."
_KEYS: "dict[Remedy, tuple[str, str, str]]" = {
    "single source": ("fix", "single source", f"makes AGENTS.md the single source.{_SEE_FIRST}"),
    "correct": ("fix", "correct", f"makes the corrections below.{_SEE_FIRST}"),
    "review": ("fix", "review", "goes to the inbox, where you correct or retire each one."),
    "extract": ("fix", "extract", f"moves sections out, and leaves a link to each.{_SEE_FIRST}"),
    "edit": ("fix", "open the file", "opens the file in your editor."),
    "audit": ("audit", "audit", "copies a request for your agent, or runs the agent on it."),
    "import": ("fix", "import", "imports it. The originals are only read."),
    "harvest": ("harvest", "harvest", "reads them, and proposes at most ten things, privately."),
    "guard": ("guard", "guard", "goes to the rule, and offers to refuse the calls that break it."),
    "see rule": ("open", "go to the rule", "goes to the rule, where you can reword or move it."),
}
"""By remedy: its action, its label in the footer, and what it does."""
_ALARMING = ("secret", "injection")


def badge(browser: "Browser") -> str:
    overview = browser.snapshot.overview
    return f"{len(overview.needs_you)} !" if overview and overview.needs_you else ""


def first_to_do(browser: "Browser") -> Topic | None:
    """Where the cursor starts: on the worst concern, or else on the first thing left unread."""
    listed = topics(browser)
    start = next((at for at, topic in enumerate(listed) if topic.key == _NEEDS_YOU), len(listed))
    return next((topic for topic in listed[start:] if topic.actions), None)


def topics(browser: "Browser") -> list[Topic]:
    if (overview := browser.snapshot.overview) is None:
        return [_remark("Reading the instruction files…")]
    most = max((prompt.tokens for prompt in overview.prompts), default=0)
    width = max((len(prompt.loads.agent.title) for prompt in overview.prompts), default=0)
    found = [_heading("In every prompt", "tokens")]
    found += [_prompt(browser, one, most, width) for one in overview.prompts] or [_blank(browser)]
    needs = [*(_concern(browser, one) for one in overview.needs_you), *_waiting(browser)]
    needs += [_problem(problem) for problem in overview.problems]
    found.append(_heading(_NEEDS_YOU, "" if overview.is_complete else "checking…"))
    found += needs or [_remark("The checks found nothing" if overview.is_complete else "")]
    parts = {"Rules that agents trip over": overview.tripped_over[:_MOST_RULES]}
    for title, concerns in (parts | {_UNREAD: overview.not_looked_at}).items():
        if concerns:
            found += [_heading(title), *(_concern(browser, one) for one in concerns)]
    return found


def _heading(title: str, right: str = "") -> Topic:
    return Topic(title, Row([(title, "heading")], right, selectable=False, spaced=True))


def _remark(words: str) -> Topic:
    return Topic(words, Row([(f" {words}", "muted")], selectable=False))


def _problem(problem: str) -> Topic:
    title = "Not everything could be checked"
    return Topic(problem, Row([(title, "warn")], wraps=True), title, partial(text.literal, problem))


def _line(
    browser: "Browser",
    topic: Topic,
    keyed: tuple[str, str, str],
    handler: "Handler",
    lead: str,
    more: Callable[[], Content | None] = lambda: None,
) -> Topic:
    """A topic with its one key, for which `enter` will do too. The pane names it after `lead`."""
    action, label, does = keyed

    def body() -> Content:
        key = text.literal(f"{keys_of(browser)[action]}  ", text.KEY)
        return text.paragraphs([text.literal(lead), text.hanging(key, text.literal(does)), more()])

    return topic._replace(body=body, actions={"open": ("", handler), action: (label, handler)})


def _pressing(action: str) -> "Handler":
    return lambda controller: controller.press(action)


def _dealing_with(concern: "Concern") -> "Handler":
    def handler(controller: "Controller") -> None:
        # The handlers bring most of the core with them, so the launch leaves them out.
        from curator_tui.tui.handlers.overview import deal_with

        deal_with(controller, concern)

    return handler


# What each agent loads


def _prompt(browser: "Browser", prompt: "AgentPrompt", most: int, width: int) -> Topic:
    agent, files = prompt.loads.agent, prompt.loads.at_start
    names = [file.path.rpartition("/")[2] for file in files]
    names = names if len(names) <= 2 else [plural(len(names), "file")]
    names += [plural(len(prompt.skills), "skill")] if prompt.skills else []
    cells = [(f"{agent.title:{width}}  ", "plain"), (", ".join(names) or "nothing", "muted")]
    row = Row(cells, f"{size_bar(prompt.tokens, most, 5)} {prompt.tokens:{len(f'{most:,}')},}")
    lead = f"About {prompt.tokens:,} tokens, before you have typed anything."
    keyed = ("open", "files", "shows each file's sections, and what they cost.")
    topic = Topic(agent.name, row, f"What {agent.title} loads")
    return _line(
        browser, topic, keyed, lambda _: browser.visit(FILES), lead, partial(_load_view, prompt)
    )


def _load_view(prompt: "AgentPrompt") -> Content:
    def sized(tokens: int, name: str, remark: str = "") -> Content:
        words = text.literal(name) + text.literal(remark and f"  {remark}", text.MUTED)
        return text.hanging(text.literal(f"{tokens:6,}  "), words)

    view, skills = prompt.loads, sorted(prompt.skills, key=lambda skill: -skill.tokens)
    listed = [sized(skill.tokens, skill.name) for skill in skills[:_MOST_SKILLS]]
    if rest := skills[_MOST_SKILLS:]:
        listed.append(sized(sum(skill.tokens for skill in rest), f"{len(rest):,} more"))
    parts = {
        "Files": [
            sized(file.tokens, file.path, f"from {file.imported_by}" if file.imported_by else "")
            for file in view.at_start
        ],
        "Skills' descriptions" if view.agent.lists_skill_descriptions else "Skills' names": listed,
        "Only when needed": [sized(f.tokens, f.path, f.when) for f in view.files if f.when],
        "Not loaded": [text.literal(hidden.detail) for hidden in view.hidden],
    }
    notes = text.literal("\n".join(view.notes), text.MUTED)
    return text.paragraphs([*(text.part(t, *rows) for t, rows in parts.items() if rows), notes])


def _blank(browser: "Browser") -> Topic:
    topic = Topic("blank", Row([("No agent gets any instructions here", "plain")]), "A blank start")
    lead = "This repo has no AGENTS.md, CLAUDE.md or other file that an agent always loads."
    keyed = ("new", "first rule", "writes a rule. Once it is rendered, every agent gets it.")
    return _line(browser, topic, keyed, _pressing("new"), lead)


# What needs the person


def _waiting(browser: "Browser") -> Iterator[Topic]:
    """What the rest of the app has for the person."""
    if count := next((place.size for place in browser.places if place.name == INBOX), 0):
        title = f"{plural(count, 'item')} in the inbox"
        lead = ", ".join(f"{group.title} ({len(group.entries):,})" for group in browser.inbox)
        topic = Topic(INBOX, Row([(title, "plain")], wraps=True), title)
        yield _line(browser, topic, ("inbox", "inbox", "goes there."), _pressing(INBOX), lead)
    files = browser.snapshot.files
    if names := [file.name for file in files.plan.changes] if files and files.plan else []:
        title = f"{plural(len(names), 'file')} to render"
        verb = "is" if len(names) == 1 else "are"
        lead = f"Agents do not get your latest verdicts until {', '.join(names)} {verb} written."
        topic = Topic("render", Row([(title, "plain")], wraps=True), title)
        keyed = ("render", "render", f"writes the files.{_SEE_FIRST}")
        yield _line(browser, topic, keyed, _pressing("render"), lead)


def _concern(browser: "Browser", concern: "Concern") -> Topic:
    key, keyed = (concern.kind, concern.remedy, concern.file), _KEYS[concern.remedy]
    handler = _dealing_with(concern)
    if rule := concern.entry:
        row = Row(markdown.cells(rule.text), plural(concern.times, "time"), wraps=True)
        topic = Topic(rule.id, row, "Agents trip over this rule")
        words = partial(markdown.styled, rule.text)
        topic = _line(
            browser, topic, keyed, handler, concern.detail, lambda: text.part("The rule", words())
        )
        if rule.lane_info.standing:
            guard = ("guard", _dealing_with(concern._replace(remedy="guard")))
            topic = topic._replace(actions={**topic.actions, "guard": guard})
        return topic
    row = Row([(concern.title, "bad" if concern.kind in _ALARMING else "plain")], wraps=True)
    topic = Topic((*key, concern.title if concern.detail else ""), row, concern.title)
    more = (
        partial(_findings_view, concern.findings)
        if concern.findings
        else partial(_sections_view, concern)
    )
    return _line(browser, topic, keyed, handler, concern.detail, more)


def _sections_view(concern: "Concern") -> Content | None:
    rows = [
        text.hanging(text.literal(f"{section.tokens:6,}  "), text.literal(section.title))
        for section in concern.sections
    ]
    return text.part("Sections, in tokens", *rows) if rows else None


def _findings_view(findings: Sequence[Finding]) -> Content:
    parts = []
    for finding in findings[:_MOST_FINDINGS]:
        place = ":".join(str(part) for part in (finding.file, finding.line) if part)
        rows = [text.literal(place or "In the store", "bold"), text.literal(finding.detail)]
        if finding.passage and finding.others and not find_secrets(finding.passage.text):
            rows.insert(1, text.literal(f"“{one_line(finding.passage.text, 120)}”"))
        if finding.fix and finding.fix.text:
            rows.append(text.fact("Fix", finding.fix.label, text.GOOD))
        parts.append(text.lines(rows))
    if rest := findings[_MOST_FINDINGS:]:
        parts.append(text.literal(f"`curator lint` lists {len(rest):,} more.", text.MUTED))
    return text.paragraphs(parts)
