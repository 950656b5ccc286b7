"""What the cells of a label table mean, and which question a column of them answers."""

import re
from collections.abc import Iterable

from annotate.labels import Answer
from annotate.questions import OPTIONS_IN_QUESTION, UNSURE, Question
from projects import limits

_WORDS = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}
_YES_NO = _WORDS | {"1": True, "0": False}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_WHOLE = re.compile(r"([-+]?\d{1,9})([.,]0{1,2})?")  # Data frames write 3.0 in a column with gaps.
_REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks"}


def written(value: Answer | None) -> str:
    """A leading apostrophe makes a spreadsheet, and `text_of`, take the rest as it stands."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    text = "" if value is None else str(value)
    return f"'{text}" if _needs_guard(text) else text


def text_of(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell.strip()


def answer_text(cell: str) -> str:
    """Empty for no answer."""
    return "" if cell.strip().casefold() == UNSURE.casefold() else text_of(cell)


def _needs_guard(text: str) -> bool:
    return text.startswith(tuple("=+-@'＝＋－＠")) or text != text.strip() or text.casefold() == UNSURE.casefold()


def folded(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().casefold())


def yes_or_no(text: str) -> bool | None:
    return _YES_NO.get(_spelling(text))


def whole_number(text: str) -> int | None:
    return int(match[1]) if (match := _WHOLE.fullmatch(text)) else None


def answer_to(question: Question, text: str) -> Answer:
    """The text itself where it means nothing to the question, which `check_answer` then says."""
    meant: Answer | None = None
    if question.type == "yes_no":
        meant = yes_or_no(text)
    elif question.type == "step":
        meant = 0 if text.casefold() == "none" else whole_number(text)
    elif text not in question.options:
        alike = [option for option in question.options if _spelling(option) == _spelling(text)]
        meant = alike[0] if len(alike) == 1 else None
    return text if meant is None else meant


def question_for(name: str, answers: Iterable[str], *, on_steps: bool) -> Question:
    spellings: dict[str, str] = {}
    for answer in answers:
        spellings.setdefault(_spelling(answer), answer.strip())
    options = sorted(spellings.values(), key=_spelling)
    is_prose = any(not 0 < len(option) <= limits.NAME_CHARACTERS or "\n" in option for option in options)
    if is_prose or folded(name) in _REMARKS or "unsure" in spellings or not 0 < len(options) <= OPTIONS_IN_QUESTION:
        type, options = "text", []
    elif spellings.keys() <= _YES_NO.keys():
        type, options = "yes_no", []
    elif len(options) > 2 and all(_NUMBER.match(option) for option in options):
        type, options = "ordinal", sorted(options, key=_leading_number)
    else:
        type = "choice"
    fields = {"name": name, "on": "step" if on_steps else "run", "type": type, "text": name, "options": options}
    return Question.model_validate(fields)


def odd_one_out(question: Question) -> str | None:
    """The one option, such as “NA” or a slip, that keeps a choice from being yes or no, or ordinal."""
    for option in question.options if question.type == "choice" and len(question.options) > 2 else ():
        others = [other for other in question.options if other != option]
        if question_for(question.name, others, on_steps=False).type != "choice":
            return option
    return None


def _spelling(text: str) -> str:
    """The same for answers that differ only in how they were typed."""
    text = " ".join(text.casefold().split())
    if text in _WORDS:
        return "yes" if _WORDS[text] else "no"
    return text if (number := whole_number(text)) is None else str(number)


def _leading_number(text: str) -> float:
    match = _NUMBER.match(text)
    return float(match[0].replace(",", ".")) if match else 0
