"""Whether marks are full-width, as in Chinese, or half-width, as in English."""

from judou.text.cues import is_cue
from judou.text.labels import MARKS, mark_of
from judou.text.tokens import is_unspaced, tokenize

HALF_WIDTH = ("", ",", ".", "?", "!", ",", ":", ";")
_WIDEN = str.maketrans({mark: MARKS[mark_of(mark)] for mark in HALF_WIDTH if mark})
_WORDS_FOR_A_CHARACTER = 2  # a sentence with more than this many is English with a Chinese name in it
_PRODUCT_WORDS = 3  # at most


def is_chinese(tokens: list[str], amid_chinese: bool | None = None) -> bool:
    """The language of a sentence. A lone Latin word, name or number follows the text around it, if there is any."""
    if is_unspaced(tokens[0]):
        return True
    spoken = [token for token in tokens if not is_cue(token)]
    characters = sum(map(is_unspaced, spoken))
    words = [token for token in spoken if not is_unspaced(token) and any(map(str.isalpha, token))]
    whole = [word for word in words if len(word) > 1]  # not spelled letters
    if characters:
        return is_unspaced(spoken[0]) or is_unspaced(spoken[-1]) or len(whole) <= _WORDS_FOR_A_CHARACTER * characters
    if amid_chinese is None or _is_english_phrase(whole, has_number=any(map(str.isdecimal, spoken))):
        return not words
    return amid_chinese


def _is_english_phrase(words: list[str], *, has_number: bool) -> bool:
    """And not one word, however often it is said, or a product's name with its number, such as iPhone 15 Pro."""
    is_prose = any(map(str.islower, words)) or all(map(str.isupper, words))
    is_product = has_number and len(words) <= _PRODUCT_WORDS and not is_prose
    return len({word.casefold() for word in words}) > 1 and not is_product


def widen_marks(text: str) -> str:
    """Give a recogniser's half-width marks their full width, where they end or start a clause that has Chinese.

    >>> widen_marks("先试试AI,好吗?涨了3.5%")
    '先试试AI，好吗？涨了3.5%'
    """
    tokens, gaps = tokenize(text)
    marked = [place for place, gap in enumerate(gaps) if any(map(mark_of, gap))]
    for start, place, stop in zip([0, *marked], marked, [*marked[1:], len(tokens)], strict=False):
        gap, before, after = gaps[place], tokens[start:place], tokens[place:stop]
        beside_chinese = any(map(is_unspaced, before[-1:] + after[:1]))
        in_code = before and after and not beside_chinese and gap[-1] not in " ,?"  # as in a!=b
        starts_chinese = not gap.startswith(".") and any(map(is_unspaced, after))
        numbers_item = gap.startswith(".") and len(before) == 1 and before[0].isdecimal()
        if (beside_chinese or starts_chinese or any(map(is_unspaced, before))) and not (
            in_code or numbers_item or ".." in gap
        ):
            gaps[place] = gap.translate(_WIDEN)
    return gaps[0] + "".join(token + gap for token, gap in zip(tokens, gaps[1:], strict=True))
