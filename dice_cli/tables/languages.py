"""The words and the scripts of the languages in which tables and prose are read."""

from typing import NamedTuple


class Words(NamedTuple):
    """How one language writes ranges. Each field is a pattern."""

    to: str  # `1 to 3`
    either: str  # `4 or 5`
    more: str  # `6 or more`
    less: str  # `2 or less`


LANGUAGES = {
    "English": Words(
        "to",
        "or",
        "(?:or|and) (?:more|higher|above|greater|over|up)",
        "(?:or|and) (?:less|lower|below|fewer|under)",
    ),
    "French": Words("à", "ou", "(?:ou|et) plus", "(?:ou|et) moins"),
    "German": Words(
        "bis", "oder", "(?:oder|und) (?:mehr|höher)", "(?:oder|und) (?:weniger|niedriger)"
    ),
    "Italian": Words("a", "o", "o più", "o meno"),
    "Polish": Words("do", "lub", "(?:lub|i) więcej", "(?:lub|i) mniej"),
    "Portuguese": Words("a|até", "ou", "ou mais", "ou menos"),
    "Russian": Words(
        "до", "или", "(?:или|и) (?:больше|более|выше)", "(?:или|и) (?:меньше|менее|ниже)"
    ),
    "Spanish": Words("a|al", "o|u|ó", "o más", "o menos"),
    "Japanese and Chinese": Words("から|至|到", "または|或", "以上", "以下"),
}
ENGLISH = LANGUAGES["English"]
ANY_LANGUAGE = Words(*map("|".join, zip(*LANGUAGES.values(), strict=True)))

# Thai, Japanese, Chinese and Korean, whose letters may touch a die and are no part of its word.
UNSPACED = "[\u0e00-\u0e7f\u3005-\u30ff\u3400-\u9fff\uac00-\ud7a3\uff66-\uff9f]"
