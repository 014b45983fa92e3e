"""The agent's reply is data. A proposal in it counts only if it quotes what the person typed."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from curator_tui.checks.passage import Passage
from curator_tui.errors import CuratorError
from curator_tui.harvest.commands.safeguards import advises_skipping
from curator_tui.harvest.guidance.quotations import Group, proposal_from
from curator_tui.harvest.proposal import Proposal
from curator_tui.harvest.transcripts.events import Record, record_in, string_in
from curator_tui.harvest.wording.request import LANES, Request
from curator_tui.model.lanes import lane_named
from curator_tui.model.strings import canonical, clean_text, printable
from curator_tui.text.secrets import find_secrets

_LONGEST_TEXT = 1000
_SHORTEST_QUOTE = 12
_FIRST_SCORE = 4.9
"""The model's order is kept, below the commands, whose evidence is objective."""


class Worded(NamedTuple):
    proposals: list[Proposal]
    dropped: Counter[str]
    """By cause."""


def read_reply(name: str, reply: str, request: Request, rules: Sequence[Passage]) -> Worded:
    worded = Worded([], Counter())
    used: set[int] = set()
    for item in map(record_in, _items(name, reply)):
        text = printable(string_in(item.get("text"))[: _LONGEST_TEXT + 1].replace("\r", ""))
        group = _cited(string_in(item.get("quote")), request.groups)
        if (cause := _fault(text, group)) or group is None:
            worded.dropped[cause] += 1
        elif id(group) in used:
            worded.dropped["another proposal rests on the same turn"] += 1
        elif proposal := proposal_from(group, clean_text(text), rules):
            used.add(id(group))
            worded.proposals.append(_as_worded(proposal, item, name, len(used)))
    return worded


def _items(name: str, reply: str) -> list[object]:
    """Without a schema to hold it, a model may put its JSON in a fence."""
    start = min((at for at in map(reply.find, "{[") if at >= 0), default=0)
    try:
        value = json.JSONDecoder().raw_decode(reply, start)[0]
    except (ValueError, RecursionError):
        value = None
    items = value.get("proposals") if isinstance(value, dict) else value
    if not isinstance(items, list):
        raise CuratorError(
            f"The reply of {name} is not the JSON that was asked for, so nothing was added."
        )
    return items


def _cited(quote: str, groups: Sequence[Group]) -> Group | None:
    """A few letters would be found anywhere, so they cite nothing."""
    wanted = canonical(quote.replace(r"\u0040", "@"))
    for group in groups:
        typed = canonical(group[0].noted.quote)
        if wanted in typed and len(wanted) >= min(_SHORTEST_QUOTE, len(typed)):
            return group
    return None


def _fault(text: str, group: Group | None) -> str:
    if not 0 < len(text.strip()) <= _LONGEST_TEXT:
        return "its text is missing or too long"
    if group is None:
        return "its quotation is not in what you typed"
    if find_secrets(text):
        return "it holds a secret"
    return "it advises skipping a safeguard" if advises_skipping(text) else ""


def _as_worded(proposal: Proposal, item: Record, name: str, rank: int) -> Proposal:
    proposal = proposal._replace(score=_FIRST_SCORE / rank)
    if proposal.found.repeats:
        return proposal
    lane = lane_named(str(item["lane"])).name if item.get("lane") in LANES else proposal.lane
    found = proposal.found._replace(summary=f"{proposal.found.summary} {name} worded it.")
    return proposal._replace(lane=lane, found=found, is_worded=True)
