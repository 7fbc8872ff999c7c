"""Reading a reviewer's verdict and a coder's question from what a model has written.

A doubtful rejection costs one more call, and a doubtful approval merges bad work. So only an approval
must be beyond doubt.
"""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from steroids_tui.model.text import plain_text

_LONGEST_NOTES = 8000
_MOST_QUESTION_LINES = 200
_QUOTED = "(quoted)"

# Models add emphasis, a heading mark, a bullet or an emoji, whatever they are told. Quotation marks and
# the signs of a diff are not among these.
_MARK = r"""[^\w"'“”‘’«»>+|/?-]|_"""
_OPENING = rf"(?:\s*+(?:-|\d+[.)])\s)?(?:{_MARK})*+"
_LABEL = r"(?:(?:my|the|final|overall|review)\s+){0,3}verdict"
_VERDICT = re.compile(rf"{_OPENING}{_LABEL}[\s*_`]*+(?:$|(?:is\b:?|[:：=–—-])(?P<rest>.*))", re.IGNORECASE)
_DECISION = re.compile(rf"{_OPENING}(approve|reject|dispute)(?:e?d)?(?![^\W_])(.*)", re.IGNORECASE)
_QUESTION = re.compile(rf"{_OPENING}(question)[\s*_`]*+(?:$|[:：](?:[*_`]++(?=\s|$))?(.*))", re.IGNORECASE)
_LABEL_AFTER_SENTENCE = re.compile(rf"(?<=[.!])\s++(?=[*_`]*+(?:(?i:{_LABEL})|QUESTION)[*_`]*+:)")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^`]*")
_LIST_ITEM = re.compile(r"\s+|[-*•+]\s|\(?\w[.)]\s")

_ALTERNATIVE = re.compile(r"[\s*_`]*+(?:[/|?]|or\b)", re.IGNORECASE)
_DOUBT = re.compile(
    r"""[?❌✗✘🚫⛔👎]|~~|n['’]t\b|\b(?:
      if|unless|once|when|after|before|until|provided|providing|assuming|pending|subject\ to|as\ long\ as
      |condition\w*|contingent|but|however|(?:al)?though|except|or|otherwise|only|partial\w*
      |maybe|perhaps|probably|possibly|likely|tentative\w*|provisional\w*|unsure|think|guess|would|might
      |not|cannot|never|unable|wait|actually|correction|second\ thoughts?|scratch|ignore|disregard|kidding
      |retract\w*|withdraw\w*|reject\w*|disput\w*|denied|must|needs?|fails?|failing|failed|broken
      |(?<!the\ )(?<!this\ )(?<!good\ )(?<!nice\ )(?<!clean\ )fix
      |reservations?|caveats?|with\ (?:\w+\ )?(?:changes|fixes)|changes\ (?:requested|required|needed)
    )\b|^\W*no\W*$""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
# These have words of doubt, and express none.
_HARMLESS = re.compile(
    r"\b(?:let me know|feel free|happy to|(?:would|do) you (?:like|want|need)|if you(?:'d| would)? "
    r"(?:like|want|need|have)|(?:is there )?anything else|no(?:thing)?(?= \w))\b"
    r"(?:(?!\b(?:but|however|though|until|unless|once|after|provided|assuming|except|reject\w*)\b)[^.,;!?\n])*+\??",
    re.IGNORECASE,
)
_INTRODUCES_QUOTE = re.compile(
    r"\b(?:sa(?:id|ys)|wr(?:ote|ites)|reads|contains?|prints?|outputs?|quot\w+|example|format|template|asks?"
    r"|has|shows|includes|ends|line"
    r"|asked|told|tells|instruct\w+|previous\w*|earlier|if|unless|once|would|could|might|not|cannot)\b|n['’]t\b",
    re.IGNORECASE,
)
_NO_QUESTION = re.compile(r"\W*(?:none|n/?a|no(?:thing| questions?)?)?\W*|<[^>]*>", re.IGNORECASE)


class ReviewDecision(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    DISPUTE = "dispute"


class Review(NamedTuple):
    decision: ReviewDecision
    notes: str


class _Line(NamedTuple):
    text: str
    # False for what the model quotes.
    is_own: bool = True


class _Verdict(NamedTuple):
    # None if the label is followed by something else.
    decision: ReviewDecision | None
    remark: str
    # The lines that it takes up.
    start: int
    end: int


def read_review(reply: str, prompt: str) -> Review | None:
    """Reads a reviewer's reply. None if it has no verdict, or an approval that is open to doubt."""
    lines = _lines(reply, prompt)
    verdicts = list(_verdicts(lines))
    last = next((one for one in reversed(verdicts) if one.decision), None)
    if not (last and last.decision) or _ALTERNATIVE.match(last.remark):
        return None
    before, after = _joined(lines[: last.start]), _joined(lines[last.end :])
    if last.decision is ReviewDecision.APPROVE and (
        any(one.decision not in (None, last.decision) or _has_doubt(one.remark) for one in verdicts)
        or _has_doubt(after)
        or _introduces_quote(before)
    ):
        return None
    opening, _, heading = before.rpartition("\n")
    if (label := _VERDICT.fullmatch(heading)) and not label["rest"]:
        before = opening.strip()
    remark = last.remark.lstrip(" *_`.,:;!–—-").rstrip(" *_")
    notes = "\n".join(part for part in (before, remark, after) if re.search(r"[^\W_]", part))
    return Review(last.decision, notes if len(notes) <= _LONGEST_NOTES else f"…{notes[-_LONGEST_NOTES:]}")


def read_question(text: str, prompt: str) -> str:
    """The question that a coder's closing words end with, with any choices under it. Empty if none."""
    lines = _lines(text, prompt)[-_MOST_QUESTION_LINES:]
    for index, line in enumerate(lines):
        if not (line.is_own and (match := _QUESTION.fullmatch(line.text))):
            continue
        first = (match[2] or "").strip()
        if first and line.text.strip(" *_`") in prompt:
            continue
        # Emphasis that opens before the label and closes at the end of the line.
        if (mark := first[-1:]) in ("*", "_", "`") and len(re.findall(f"[{mark}]+", first)) % 2:
            first = first.rstrip(mark)
        question = f"{first}\n{_joined(lines[index + 1 :], strip=False)}".strip()
        paragraphs = [one for one in re.split(r"\n\s*\n", question)[1:] if not _LIST_ITEM.match(one)]
        # Written as the prompt asks, it may be followed by a little more. Otherwise that is a report.
        if len(paragraphs) > (2 if match[1].isupper() else 0) or re.search(r"(?im)^\W*answer\W*:", question):
            continue
        if not _NO_QUESTION.fullmatch(question.partition("\n")[0]):
            return question[:_LONGEST_NOTES]
    return ""


def without_verdicts(text: str) -> str:
    """Marks each line that could pass for a verdict, so that an echo of the text is not taken for one."""
    return "\n".join(
        f"{_QUOTED} {plain}" if any(map(_VERDICT.fullmatch, _sentences(plain := plain_text(line)))) else line
        for line in text.split("\n")
    )


def _lines(reply: str, prompt: str) -> list[_Line]:
    """The reply without an echo of the prompt. A label that follows a sentence begins a line."""
    text, echo = plain_text(reply), plain_text(prompt).strip()
    texts = (text.rpartition(echo)[2] if echo else text).strip("\n").rstrip().split("\n")
    fenced: set[int] = set()
    for start, end in list(_code_blocks(texts)):
        # A block that ends the reply is for show, if it holds one line or the whole reply.
        if end == len(texts) - 1 and (start == 0 or end - start == 2):
            texts = [*texts[:start], *texts[start + 1 : end]]
        else:
            fenced.update(range(start, end + 1))
    lines = []
    for index, line in enumerate(texts):
        if index in fenced or line.lstrip().startswith((">", "+")) or _QUOTED in line:
            lines.append(_Line(line, is_own=False))
        else:
            lines.extend(map(_Line, _sentences(line)))
    return lines


def _code_blocks(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    start, fence = 0, ""
    for index, line in enumerate(lines):
        if fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            yield start, index
            fence = ""
        elif not fence and (match := _FENCE.fullmatch(line)):
            start, fence = index, match[1]


def _sentences(line: str) -> list[str]:
    *before, _ = parts = _LABEL_AFTER_SENTENCE.split(line)
    opening = " ".join(before)
    is_in_quote = opening.count('"') % 2 or opening.count("`") % 2 or opening.count("“") > opening.count("”")
    return [line] if is_in_quote or opening.endswith(("e.g.", "i.e.", "..")) else parts


def _verdicts(lines: Sequence[_Line]) -> Iterator[_Verdict]:
    for start, line in enumerate(lines):
        if not (line.is_own and (label := _VERDICT.fullmatch(line.text))):
            continue
        rest, end = label["rest"] or "", start
        is_heading = not re.search(r"[^\W_]", rest)
        if is_heading:
            below = (index for index in range(start + 1, len(lines)) if lines[index].text.strip(" =-"))
            end = next(below, start)
            rest = lines[end].text if lines[end].is_own else ""
        if match := _DECISION.fullmatch(rest):
            # The marks in front may cross it out.
            marks = "".join(re.findall(r"~~|[❌✗✘🚫⛔👎]|\[ \]", line.text + rest))
            decision = ReviewDecision(match[1].lower())
            yield _Verdict(None if marks and decision == "approve" else decision, match[2], start, end + 1)
        elif not is_heading:
            yield _Verdict(None, rest, start, end + 1)


def _has_doubt(text: str) -> bool:
    return bool(_DOUBT.search(_HARMLESS.sub("", text)))


def _introduces_quote(before: str) -> bool:
    """Whether the sentence that leads up to a verdict makes it somebody else's, or a possibility."""
    sentence = re.split(r"[.!?]\s", before.rpartition("\n")[2].rstrip("*_ "))[-1]
    return sentence.endswith((":", ",")) and bool(_INTRODUCES_QUOTE.search(sentence))


def _joined(lines: Sequence[_Line], *, strip: bool = True) -> str:
    text = "\n".join(line.text for line in lines)
    return text.strip() if strip else text
