"""How the rules in one place are written, and writing another in the same way."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from curator_tui.model.strings import BLOCK_START, LIST_MARKER
from curator_tui.text.markdown.hashes import hashes_of
from curator_tui.text.rules import opens_with_an_order

_BOLD_LABEL = r"\*\*([^*\n]{1,60}?)(\*\*: |:\*\* |\*\* [—–-] |\*\*：)"
_RULE_WORD = r"(?i)\b(?:use|never|always|no|not|don['’]t|avoid|prefer|must|only|keep)\b"
_PLAIN_LABEL = r"((?:[\w'’/&-]+ ){0,2}[\w'’/&-]+): (?=\S)"
_FIRST_SENTENCE = r"(?:`[^`]*`|[^`\n])+?(?:[.!](?= [A-Z`])|(?=[;:] | [—–-] )|(?=\n)|$)"
_STOPS = (".", "。")
_USUAL = 2 / 3
"""What this share of the neighbours do is their form."""
_WRAPPED_AT = range(60, 121)


class RuleForm(NamedTuple):
    """What some neighbouring rules have in common."""

    has_stop: bool | None = None
    """Whether they end with a full stop. None if they differ."""
    label_end: str = ""
    """If they open with a name in bold: the marks that close it."""
    opens_in_bold: bool = False
    """Whether they open with the rule itself in bold."""
    width: int = 0
    """The column at which their lines are wrapped, if they are."""

    def given_to(self, text: str, label: str | None = None) -> str:
        """The same words in this form. `label` names them, if the form needs a name for that."""
        if re.search(rf"(?m)^\s*(?:{BLOCK_START}|$)", text):
            return text  # It has a structure of its own.
        if opens_with_an_order(text):
            text = text[0].upper() + text[1:]
        lines = text.split("\n")
        ends = {at - 1 for at, line in enumerate(lines) if re.match(_PLAIN_LABEL, line)}
        ends.add(len(lines) - 1)
        text = "\n".join(self._ended(x) if at in ends else x for at, x in enumerate(lines))
        text = self._with_bold(text, label)
        wrapped = "\n".join(map(self._wrapped, text.split("\n")))
        # A line that came to start with a dash or a number would start a list.
        return wrapped if wrapped == text or hashes_of(wrapped) == hashes_of(text) else text

    def _ended(self, line: str) -> str:
        if self.has_stop and re.search(r"[\w`)\"”]$", line) and not re.search(r"://\S+$", line):
            return line + _STOPS[bool(re.search("[\u3040-\u9fff]", line))]
        is_one_sentence = not re.search(r"[.!?] [A-Z]|。.|(?:\.\.|\betc|\s)\.$", line)
        is_spare = self.has_stop is False and is_one_sentence and line.endswith(_STOPS)
        return line[:-1] if is_spare else line

    def _with_bold(self, text: str, label: str | None) -> str:
        if self.label_end and (
            named := re.match(_BOLD_LABEL, text) or re.match(_PLAIN_LABEL, text)
        ):
            return f"**{named[1]}{self.label_end}{text[named.end() :]}"
        if "**" in text or text.startswith("In files matching"):
            return text
        if self.label_end and label:
            return f"**{label[0].upper()}{label[1:]}{self.label_end}{text}"
        named = re.match(_PLAIN_LABEL, text)
        first = re.compile(_FIRST_SENTENCE).match(text, named.end() if named else 0)
        if self.opens_in_bold and first:
            return f"**{text[: first.end()]}**{text[first.end() :]}"
        return text

    def _wrapped(self, line: str) -> str:
        if not self.width:
            return line
        whole_code = re.sub("`[^`]+`", lambda code: code[0].replace(" ", "\0"), line)
        lines = textwrap.wrap(
            whole_code, self.width, break_long_words=False, break_on_hyphens=False
        )
        return "\n".join(lines).replace("\0", " ")


def bold_label(text: str) -> re.Match[str] | None:
    """The name of a topic with which a rule opens. The groups are that, and the closing marks."""
    found = re.match(_BOLD_LABEL, text)
    return (
        found
        if found and len(found[1].split()) <= 4 and not re.search(_RULE_WORD, found[1])
        else None
    )


def form_of(neighbours: Sequence[str]) -> RuleForm:
    """`neighbours` are the texts of some items or paragraphs, without their bullets."""
    leads = [re.split(rf"\n\s*(?:\n|{LIST_MARKER} |```)", text)[0] for text in neighbours]
    if not leads:
        return RuleForm()

    def is_usual(count: int, among: int = len(leads)) -> bool:
        return count > 0 and count >= _USUAL * among

    # One that holds several sentences has a full stop in any list, so it tells little.
    ends = [lead.rstrip("*_ ") for lead in leads if not lead.rstrip("*_ ").endswith((":", "："))]
    ends = [end for end in ends if not re.search(r"[.!?]\s+[A-Z]", end)] or ends
    stops = sum(end.endswith(_STOPS) for end in ends)
    has_stop = is_usual(stops, len(ends)) or (
        False if is_usual(len(ends) - stops, len(ends)) else None
    )
    label_ends = Counter(found[2] for found in map(bold_label, leads) if found)
    is_bold = is_usual(sum(lead.startswith("**") for lead in leads)) and len(leads) > 1
    is_labelled = is_bold and 2 * label_ends.total() >= len(leads)
    broken = [len(line) for lead in leads for line in lead.split("\n")[:-1] if line[-1:] != "."]
    longest = max(len(line) for lead in leads for line in lead.split("\n"))
    width = max(broken, default=0)
    return RuleForm(
        has_stop,
        label_ends.most_common(1)[0][0] if is_labelled else "",
        is_bold and not is_labelled,
        width if width in _WRAPPED_AT and longest < 1.5 * width else 0,
    )
