"""Plain text, transcripts with labels, and lyrics. A line is a document, unless it has the time of a cue."""

from itertools import pairwise

import regex

from judou.files.lines import Line
from judou.files.readers.columns import TableRow, column_count, has_open_cell, table_rows, text_of
from judou.files.readers.cues import Cue, documents_of
from judou.files.readers.labels import DATE_AND_TIME, Label, read_label
from judou.files.readers.markup import rows_in
from judou.files.readers.names import names_speaker, split_names
from judou.files.readers.speech import Document, lone_document
from judou.files.readers.tables import read_table

_MAX_HEADER_LINES = 20
_LENGTH = r"(?!\s+[A-Z]?[a-z])(?:[\d\s|A-Za-z]|小[时時]|分[钟鐘]?|秒)*+"  # and not a name, as in a chat
#: Meeting tools open a transcript with its date and length: 2026年3月5日 上午 10:01|31分钟 8秒
_DATE_LINE = f"{DATE_AND_TIME}{_LENGTH}$"
_HEADER = regex.compile(rf"\s*+(?:{_DATE_LINE}|(?:关键词|關鍵詞)[:：]\s*$)")
_COUNTER = regex.compile(r"\s*+\d{1,6}\s*$")
_NOT_SPEECH = regex.compile(
    "|".join(
        [
            _HEADER.pattern,
            _COUNTER.pattern,
            r"\s*+(?:\([^()]{1,12}\)|（[^（）]{1,12}）)\s*$",  # a sound cue
            r"#{1,6} |[^_]{1,100}_原文\s*$",  # a title
            r"消息(?:记录（此消息记录|分组:|对象:)",  # the head of QQ's log
            r"\s*+\{\s*\"",  # JSON
            r"\s*+\[[a-z#]+:.*\]\s*$",  # a tag of lyrics
            r"[^\0]*+\0",
        ]
    )
)
_SPOKEN = regex.compile(r"[\p{L}\p{N}\p{Extended_Pictographic}]")
_CREDITED = (
    r"[词詞曲鼓]|[制製]作|[监監][制製]|混音|母[带帶]|[录錄]音|和[声聲]|吉他|[贝貝]斯|弦[乐樂]|[演原翻配]唱|歌[手名]|出品|[发發]行"
    r"|[专專][辑輯]|\b(?:OP|SP|by|Lyrics|Composer)\b"
)
#: Lyrics open with their title, and name their makers on timed lines.
_CREDIT = regex.compile(rf"\[[\d:.]+\](?:[^:：]{{0,12}}?(?:{_CREDITED})[^:：]{{0,20}}[:：]|[^:：]{{1,20}} : )")
_SONG_TITLE = regex.compile(r"\[00:0[\d:.]+\].{1,60} - ")


def is_counter(text: str) -> bool:
    return bool(_COUNTER.match(text))


def needs_later_lines(text: str) -> bool:
    """Whether what this line holds can only be told from the lines after it."""
    return column_count(text) > 2 or has_open_cell(text) or bool(_HEADER.match(text)) or read_label(text).is_cue


def read_transcript(lines: list[Line]) -> list[Document]:
    """Lines of which none `needs_later_lines` give the same documents, however they are grouped.

    But one that `may_name_speaker` must be in the same group as the next line with text.
    """
    documents: list[Document] = []
    cues: list[Cue] = []
    below_cues: list[list[Line]] = []
    table: list[TableRow] = []
    under_time = False  # whether a time on a line of its own heads these lines
    for row, below in pairwise([*_rows(lines), []]):
        line, text = row[0], text_of(row)
        label = read_label(text)
        has_speech = _SPOKEN.search(text, label.stop)
        if label.start_ms is not None:
            under_time = label.is_cue and not has_speech
        if _NOT_SPEECH.match(text) or _CREDIT.match(text) or _SONG_TITLE.match(text):
            continue
        if column_count(text) > 2:
            table.append(row)
        elif len(row) > 1:
            documents += read_table([row])
        elif label.is_cue:
            cues.append(_cue(line, label))
            below_cues.append([])
        elif under_time and cues:
            below_cues[-1].append(line)
        elif column_count(text[label.stop :]) == 2:
            documents += read_table([row])
        elif has_speech and not names_speaker(text, text_of(below)):
            documents.append(lone_document(line, label.stop, len(text)))
    for cue, (speaker, speech) in zip(cues, split_names(below_cues), strict=True):
        cue.speaker = cue.speaker or speaker
        cue.rows += (shown for line in speech for shown in rows_in(line))
    return [*documents, *documents_of(cues), *read_table(table)]


def _rows(lines: list[Line]) -> list[TableRow]:
    """The lines with text, after any header. Only where all have been read may a quoted cell join some."""
    body = [line for line in lines[_header_length(lines) :] if line.text.strip()]
    return list(table_rows(body)) if lines and needs_later_lines(lines[0].text) else [[line] for line in body]


def _cue(line: Line, label: Label) -> Cue:
    """A name with one time heads a whole turn. With two times, it may be on every cue of the turn."""
    opens_turn = label.speaker is not None and label.end_ms is None
    return Cue(label.start_ms or 0, label.end_ms, rows_in(line, label.stop), label.speaker, opens_turn=opens_turn)


def _header_length(lines: list[Line]) -> int:
    """From the date or the key words to the first speaker."""
    if lines and _HEADER.match(lines[0].text):
        for place, line in enumerate(lines[:_MAX_HEADER_LINES]):
            label = read_label(line.text)
            if place and label.speaker and label.start_ms is not None:
                return place
    return 0
