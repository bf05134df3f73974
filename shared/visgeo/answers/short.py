"""Reads a short answer from a reply: one number, or yes or no."""

import re

from visgeo.answers import Reply, answer_blocks, last_boxed_span, visible_text, without_special_tokens

# LaTeX commands that only change how their content looks.
LATEX_DRESSING = (
    r"\\\\?(?:(?:text)?color\{\w{1,20}\}|[,;:! ()]|(?:text[a-z]{0,6}|math[a-z]{2,6}|boldsymbol|bm|pmb|bf|rm|it|emph"
    r"|underline|[mhf]box|boxed|displaystyle|operatorname|ensuremath|small|[Ll]arge|LARGE|[Hh]uge|q?quad)(?![A-Za-z]))"
)
_MARKUP = re.compile(
    LATEX_DRESSING
    + r"|\\[\[\]n]|```[A-Za-z]++\r?\n|</?(?:b|i|u|p|em|strong|code|br ?/?)>|&nbsp;|[${}~*_`#\"'“”‘’]"
    + r"|[\u200b-\u200f\u2060\ufeff]"  # these can't be seen, and come along when a reply is copied from a chat app
)
_BULLET = re.compile(r"[-+>•] ")
_OPEN_GLM_BOX, _CLOSE_GLM_BOX = "<|begin_of_box|>", "<|end_of_box|>"

_NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty"),
)
_DIGITS = re.compile(r"-?(?:[0-9]{1,3}(?:,[0-9]{3})++|[0-9]++)")
_MOST_DIGITS = 100
_MOST_WORDS_IN_A_UNIT = 3  # as in "4 closed curves"
# After a number, these make it another number, a range or a sentence.
_NOT_UNITS = frozenset(
    [
        *_NUMBER_WORDS,
        *("thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred", "thousand", "million"),
        *("dozen", "half", "point", "plus", "minus", "or", "to", "and", "through", "more", "less", "fewer", "least"),
        *("most", "maybe", "perhaps", "ish", "probably", "roughly", "approximately", "not", "no", "yes", "never"),
        *("is", "are", "was", "were", "has", "have", "does", "do", "cannot", "could", "may", "might", "must", "should"),
        *("would", "will", "needs", "i", "it", "moment"),
    ]
)
_VERDICTS = {"yes": 1, "true": 1, "1": 1, "no": 0, "false": 0, "0": 0}


def _place_of_the_answer(text: str) -> str:
    """The last `<answer>` block of `text`, or else its last box, or else all of it."""
    for block in answer_blocks(text):
        return block
    latex_box = last_boxed_span(text)
    glm_start = text.rfind(_OPEN_GLM_BOX)
    if latex_box is not None and latex_box[0] > glm_start:
        return text[latex_box[0] : latex_box[1]]
    if glm_start >= 0:
        return text[glm_start + len(_OPEN_GLM_BOX) :].partition(_CLOSE_GLM_BOX)[0]
    return text


def _words_of_the_answer(reply: Reply, starts_in_think: bool) -> list[str]:
    """The answer's words in lower case, without markup and closing punctuation."""
    place = _place_of_the_answer(visible_text(reply, starts_in_think))
    is_cut_off = place.count("{") > place.count("}")  # `\boxed{1` may have been on its way to 12
    if is_cut_off:
        return []
    # Markup becomes a space, so that it can't join two numbers into one.
    plain = _MARKUP.sub(" ", without_special_tokens(place)).strip()
    if _BULLET.match(plain):
        plain = plain[2:]
    plain = plain.lstrip("([ ").rstrip(".!。)] \t\r\n")
    return plain.lower().split(maxsplit=_MOST_WORDS_IN_A_UNIT + 1)


def _is_unit(words: list[str]) -> bool:
    if len(words) > _MOST_WORDS_IN_A_UNIT:
        return False
    for word in words:
        for part in word.strip("()").split("-"):
            if not part.isalpha() or part in _NOT_UNITS:
                return False
    return True


def read_number(reply: Reply, starts_in_think: bool = False) -> int | None:
    """The one integer that `reply` gives as its answer, or None.

    It may be in digits or an English word up to twenty, and a unit may follow it, as in "7 curves".
    """
    words = _words_of_the_answer(reply, starts_in_think)
    if not words or not _is_unit(words[1:]):
        return None
    number = words[0]
    if number in _NUMBER_WORDS:
        return _NUMBER_WORDS.index(number)
    if len(number) <= _MOST_DIGITS and _DIGITS.fullmatch(number):
        return int(number.replace(",", ""))
    return None


def read_yes_or_no(reply: Reply, starts_in_think: bool = False) -> int | None:
    """1 if the answer of `reply` is yes, true or 1; 0 if it is no, false or 0; and else None."""
    words = _words_of_the_answer(reply, starts_in_think)
    if len(words) != 1:
        return None
    return _VERDICTS.get(words[0])
