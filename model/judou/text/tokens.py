"""Cut text into spoken tokens and the gaps between them, losing nothing."""

import re
from typing import NamedTuple

import regex

from judou.text.cues import CUE

#: Every spelling of a mark or a pause.
WRITTEN_MARKS = "，。？！、：；,.?!:;．｡､﹐﹑﹒﹔﹕﹖﹗…—"
#: Punctuation that is not spoken: marks, pauses, quotes and brackets. With white space, it makes up the gaps.
UNSPOKEN = WRITTEN_MARKS + r""""'＂＇\p{Ps}\p{Pe}\p{Pi}\p{Pf}"""
#: Scripts that are written without spaces, so that each character is a token.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}"
#: A character of a word in any other script, or of a number.
LETTER = rf"[[\p{{L}}\p{{Nd}}]--[{UNSPACED}]]"
#: The start of an emoji.
EMOJI = r"\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f"

_RUN = rf"{LETTER}[{LETTER}\p{{M}}]*+"
_IN_FIGURE = r"(?<=\d)[,:．](?=\d)|(?<=\d)：(?=\d\d(?!\d))"  # 1,200 and 14:30
_IN_CODE = r"::|(?<=[a-z]):(?=\d{2,5}(?!\d))"  # std::map and localhost:8080
_JOINER = rf"[.'’_@/&\-]|{_IN_FIGURE}|{_IN_CODE}"
_REST_OF_LINK = "[!-~]*[A-Za-z0-9/=#]"
_LINK = rf"(?:[a-z]{{2,12}}://|www\.|mailto:){_REST_OF_LINK}"
_QUERY = rf"/?\?[A-Za-z_][\w\-]{{0,40}}(?=[=&]){_REST_OF_LINK}"  # of a link with no scheme
_LEADING_DOT = rf"(?<![{LETTER}.\p{{Pe}}\p{{Pf}}%])\.(?=[A-Za-z0-9])"  # .5 and .env
_WORD = rf"(?:-(?=\d)|{_LEADING_DOT})?{_RUN}(?:(?:{_JOINER}){_RUN})*+(?:{_QUERY})?"
_PATH_START = rf"[A-Za-z]:(?=[\\/])|(?<![{LETTER}.])\.\.?(?=[\\/])"  # C:\ and ../
_SIGN_WITH_MARK = r"[!:]=+|(?<![!-~])[:;]-?[)D](?![!-~])"  # != and :)
#: A flag or any other character, with its accents, selectors, skin tones and joined emoji.
_CHARACTER = rf"(?:\p{{RI}}\p{{RI}}|[^\s{UNSPOKEN}])(?:[\p{{M}}\p{{GCB=Extend}}]|\u200d\p{{Extended_Pictographic}}?)*+"
_EMOJI_RUN = rf"(?:(?={EMOJI}){_CHARACTER}){{1,4}}+(?!{EMOJI})"
_FACE = "[\U0001f600-\U0001f64f]"
_AFTER_SENTENCE = rf"(?<=[^\s{UNSPOKEN}][{UNSPOKEN}]{{0,6}}[。？！.?!…][\p{{Pe}}\p{{Pf}}]? ?)"
#: These are left in the gap, since they belong to the sentence before them. Others may be bullets: 如下。✅打开
_EMOJI_AFTER_MARK = rf"(?={EMOJI}){_AFTER_SENTENCE}(?:(?={_FACE}){_EMOJI_RUN}|{_EMOJI_RUN}(?! ?\w))(*SKIP)(*FAIL)"
_COMMON = r"[\u4e00-\u9fff](?![^\u4e00-\u9fff，。])"  # the usual case, ahead of the costly ones
_TOKEN = regex.compile(
    f"({_COMMON}|{_LINK}|{_PATH_START}|{_WORD}|{CUE}|{_SIGN_WITH_MARK}|{_EMOJI_AFTER_MARK}|{_CHARACTER})",
    regex.VERSION1,
)
_PLAIN_CHINESE = re.compile(r"[\u4e00-\u9fff]*")
_UNSPACED = regex.compile(f"[{UNSPACED}]")


class Tokenized(NamedTuple):
    """`gaps[i]` stands before `tokens[i]`, and `gaps[-1]` after the last token. Interleaved, they are the text."""

    tokens: list[str]
    gaps: list[str]


def tokenize(text: str) -> Tokenized:
    """A token is a Chinese character, a whole Latin word, number or link, an emoji sequence, a sign or a cue.

    >>> tokenize("用iPhone，涨3.5%")
    Tokenized(tokens=['用', 'iPhone', '涨', '3.5', '%'], gaps=['', '', '，', '', '', ''])
    """
    if _PLAIN_CHINESE.fullmatch(text):
        return Tokenized(list(text), [""] * (len(text) + 1))
    parts = _TOKEN.split(text)
    return Tokenized(parts[1::2], parts[::2])


def is_unspaced(token: str) -> bool:
    """Whether a token is a Chinese character, or one of another script that is written without spaces."""
    return "\u4e00" <= token < "\ua000" or (not token.isascii() and _UNSPACED.match(token) is not None)
