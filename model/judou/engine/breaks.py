"""Where a transcript may take a mark and where it may be cut, given its own punctuation and the guards."""

from judou.engine import verdicts
from judou.engine.pauses import NUMBER_BREAK_MS, WORD_BREAK_MS
from judou.engine.transcript import Transcript
from judou.text.bars import ENCLOSED, FREE
from judou.text.cues import is_cue, last_spoken
from judou.text.gaps import ends_sentence, has_mark, is_glued
from judou.text.given_marks import may_part
from judou.text.guards import Guard
from judou.text.labels import SENTENCE_ENDS, Label
from judou.text.long_numbers import are_two_numbers, spans_pause
from judou.text.quantities import is_numeral
from judou.text.tokens import is_unspaced

_MAX_GIVEN_SENTENCE_TOKENS = 1000


def may_break(transcript: Transcript, index: int, guard: Guard) -> bool:
    """Whether a mark may be inserted after this token."""
    tokens = transcript.tokens
    if transcript.bars and _is_barred(transcript, index):
        return False
    if _is_glued_on(transcript, index):
        return False
    if is_cue(tokens[index]):  # its mark goes to the speech before it, if that has none
        spoken = last_spoken(tokens, index)
        if spoken < 0 or has_mark("".join(transcript.gaps[spoken + 1 : index + 1])):
            return False
    return guard.may_break(tokens, index, parted=_is_parted(transcript, index))


def parted_numbers(transcript: Transcript, count: int) -> list[int]:
    """Those of the first `count` tokens that end one number where a long pause leads to another."""
    tokens = transcript.tokens
    places = range(count - 1) if transcript.spans else ()
    return [n for n in places if is_numeral(tokens[n]) and is_numeral(tokens[n + 1]) and _is_parted(transcript, n)]


def is_seam_of_numbers(transcript: Transcript, index: int) -> bool:
    """Whether two segments meet after this token, between numerals that a break would part."""
    return index + 1 in transcript.seams and are_two_numbers(transcript.tokens, index + 1)


def ends_at(transcript: Transcript, index: int, guard: Guard) -> bool:
    """Whether the sentence ends after this token. The input's own mark overrules the network."""
    gap = transcript.gaps[index + 1]
    if gap and has_mark(gap):
        return ends_sentence(gap.rpartition("》")[2]) and not _holds_on(transcript, index)
    return verdicts.mark(transcript.verdicts[index]) in SENTENCE_ENDS and may_break(transcript, index, guard)


def clause_ends_at(transcript: Transcript, index: int, guard: Guard) -> bool:
    """Whether any mark stands after this token, at which the text may be cut."""
    if transcript.has_given_mark(index):
        return not _holds_on(transcript, index)
    return bool(verdicts.mark(transcript.verdicts[index])) and may_break(transcript, index, guard)


def runs_on(transcript: Transcript, index: int) -> bool:
    """Whether this token is in a sentence that the input has punctuated and closed, which needs no cut."""
    if not transcript.bars or transcript.bars[index] == FREE:
        return False
    return ends_sentence("".join(transcript.gaps[index + 1 : _MAX_GIVEN_SENTENCE_TOKENS + 1]))


def allowed_labels(transcript: Transcript, count: int, guard: Guard, *, closed: bool) -> dict[int, Label]:
    """The labels of the first `count` tokens, less what the guard forbids. A closed sentence keeps its last."""
    labels = verdicts.inserting(transcript.verdicts[:count])
    for index, label in labels.items():
        if label.opener and not _may_open(transcript, index, guard):
            label = labels[index] = label._replace(opener=0)
        if closed and index == count - 1:
            continue
        if not may_break(transcript, index, guard):
            labels[index] = label._replace(mark=0, closer=0)
        elif transcript.has_given_mark(index):
            labels[index] = label._replace(mark=0)
    return labels


def unchanging_count(transcript: Transcript) -> int:
    """How many tokens will be published as a draft shows them: the committed ones, up to any that is in doubt.

    A space beside Chinese is judged with its whole sentence, and a barred stretch may yet turn out to be bare.
    """
    tokens = transcript.tokens
    mixed = any(map(is_unspaced, tokens))
    for index in range(transcript.committed):
        after = index + 1
        at_border = after in transcript.seams and is_unspaced(tokens[index]) != is_unspaced(tokens[after])
        if (mixed and transcript.gaps[after].isspace()) or at_border:
            return index
        if transcript.bars and _is_barred(transcript, index) and verdicts.inserting(transcript.verdicts[index:after]):
            return index
    return transcript.committed


def _is_parted(transcript: Transcript, index: int) -> bool:
    """Whether the pause after this token is too long to lie inside a number."""
    (pause_ms,) = transcript.pauses(index, index + 1) or [0]
    if pause_ms < WORD_BREAK_MS:
        return False
    return pause_ms >= NUMBER_BREAK_MS or not spans_pause(transcript.tokens, index + 1)


def _is_glued_on(transcript: Transcript, index: int) -> bool:
    """A percentage is whole, whatever follows it, where the sign in `%s` is not."""
    tokens = transcript.tokens
    if index + 1 >= len(tokens) or (index and tokens[index] == "%" and tokens[index - 1][-1].isdigit()):
        return False
    return is_glued(tokens[index], transcript.gaps[index + 1], tokens[index + 1])


def _is_barred(transcript: Transcript, index: int) -> bool:
    """Whether the input's own punctuation rules out a break here."""
    bar = transcript.bars[index]
    return bar == ENCLOSED or (bar != FREE and not transcript.has_given_mark(index))


def _holds_on(transcript: Transcript, index: int) -> bool:
    """A given mark may be part of something, as in 《你好！李焕英》 or Dr. Li."""
    if transcript.bars and transcript.bars[index] == ENCLOSED:
        return True
    return index + 1 < len(transcript.tokens) and not may_part(transcript.tokens, transcript.gaps, index + 1)


def _may_open(transcript: Transcript, index: int, guard: Guard) -> bool:
    """Whether a quote or a title may be opened before this token."""
    if transcript.bars and transcript.bars[index] != FREE:
        return False
    return not index or may_break(transcript, index - 1, guard)
