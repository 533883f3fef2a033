"""The words and the scripts of the languages in which tables and prose are read."""

import re
from typing import NamedTuple


class Words(NamedTuple):
    """How one language writes ranges. Each field is a pattern."""

    to: str  # `1 to 3`
    either: str  # `4 or 5`
    more: str  # `6 or more`
    less: str  # `2 or less`
    since: str = "(?!)"  # the `von` of `von 1 bis 3`. By default it is a pattern that nothing fits


LANGUAGES = {
    "English": Words(
        to="to",
        either="or",
        more="(?:or|and) (?:more|higher|above|greater|over|up)",
        less="(?:or|and) (?:less|lower|below|fewer|under)",
    ),
    "French": Words(
        "à", "ou", r"(?:ou|et) ?(?:plus|\+)", "(?:ou|et) ?(?:moins|-(?![0-9]))", since="de"
    ),
    "German": Words(
        to="bis",
        either="oder",
        more="(?:oder|und) (?:mehr|höher)",
        less="(?:oder|und) (?:weniger|niedriger)",
        since="von",
    ),
    "Italian": Words("a", "o", "o più", "o meno", since="da"),
    "Polish": Words("do", "lub", "(?:lub|i) więcej", "(?:lub|i) mniej", since="od"),
    "Portuguese": Words("a|até", "ou", "ou mais", "ou menos", since="de"),
    "Russian": Words(
        to="до",
        either="или",
        more="(?:или|и) (?:больше|более|выше)",
        less="(?:или|и) (?:меньше|менее|ниже)",
        since="от",
    ),
    "Spanish": Words("a|al", "o|u|ó", "o más", "o menos", since="del|de"),
    "Japanese and Chinese": Words("から|至|到", "または|或", "以上", "以下"),
}
ENGLISH = LANGUAGES["English"]
ANY_LANGUAGE = Words(*map("|".join, zip(*LANGUAGES.values(), strict=True)))

# Thai, Japanese, Chinese and Korean, whose letters may touch a die and are no part of its word.
UNSPACED = "[\u0e00-\u0e7f\u3005-\u30ff\u3400-\u9fff\uac00-\ud7a3\uff66-\uff9f]"

_FULL_WIDTH = {ord(each) + 0xFEE0: each for each in "dDfF+-%()"}

# Polish and Russian dice, as in `2k6`. They need usual sides, unlike `10k gold`, and all but a
# lower-case `k` need a count, unlike `K2`.
USUAL_SIDES = "(?:100|[12]0|12|[23468])(?![0-9])"
SLAVIC_LETTERS = "kKкКдД"
SLAVIC_DICE = f"(?:[0-9]{{1,3}}[{SLAVIC_LETTERS}]|k){USUAL_SIDES}"
TO_D = str.maketrans(dict.fromkeys(SLAVIC_LETTERS, "d"))


def in_ascii(text: str) -> str:
    """A text of the same length, with the digits of any script and full-width dice in ASCII."""
    if text.isascii():
        return text
    return re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text.translate(_FULL_WIDTH))
