"""Replay timed transcripts on a simulated clock, and measure what a reader would have seen."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from judou.evaluation.scores import Document, read_document, score, sentence_lengths, spoken
from judou.files.documents import read_records
from judou.punctuator import Punctuator
from judou.records import Millis, Segment, Sentence, Word
from judou.sentences.times import time_tokens
from judou.text.render import join_sentences

LONG_TOKENS = 60  # of a sentence that runs on
_TICK_MS = 100
_STREAMED_TOKENS = 3


class Utterance(msgspec.Struct):
    text: str  # punctuated
    start_ms: Millis
    end_ms: Millis
    words: list[Word] | None = None


class Recording(msgspec.Struct):
    segments: list[Utterance]


class LiveScore(NamedTuple):
    core_f1: float
    end_f1: float
    median_wait_s: float  # from the end of a token's sound to its publication
    p90_wait_s: float
    sentences: int
    reference_sentences: int
    long_percent: float  # of the tokens, that lie in sentences of over `LONG_TOKENS`
    reference_long_percent: float


class Speech(NamedTuple):
    reference: Document
    said_ms: list[int]  # when each token ended
    arrivals: list[tuple[int, Segment]]


def read_recordings(path: Path | None) -> list[Recording]:
    return list(read_records(path, Recording))


def replay(
    punctuator: Punctuator,
    recordings: list[Recording],
    *,
    utterances: bool,
    times: bool = True,
    quiet: bool = True,
    partials: bool = False,
) -> LiveScore:
    """Feed three tokens at a time or whole `utterances`, each as soon as it has been said.

    Segments carry their audio `times`, but no speaker. Without `quiet`, the engine's clock stands still. With
    `partials`, an utterance is also sent after every three tokens, as far as it has been said.
    """
    return score_live(punctuator, speeches_of(recordings, utterances, times, partials), quiet)


def speeches_of(recordings: list[Recording], utterances: bool, times: bool, partials: bool) -> list[Speech]:
    """A speech's session id is its place in the list."""
    return [_speech(str(n), recording, utterances, times, partials) for n, recording in enumerate(recordings)]


def score_live(punctuator: Punctuator, speeches: list[Speech], quiet: bool) -> LiveScore:
    texts: list[list[str]] = [[] for _ in speeches]
    published = [0] * len(speeches)
    waits_ms: list[int] = []
    for now_ms, sentence in _publications(punctuator, speeches, quiet):
        number, text = int(sentence.session_id), sentence.raw or sentence.text
        texts[number].append(text)
        start, published[number] = published[number], published[number] + len(read_document(text).tokens)
        waits_ms += (now_ms - said_ms for said_ms in speeches[number].said_ms[start : published[number]])
    references = [speech.reference for speech in speeches]
    predictions = [read_document(join_sentences(own)) for own in texts]
    scores = score(references, predictions)
    ours, theirs = sentence_lengths(predictions), sentence_lengths(references)
    median, p90 = np.percentile(waits_ms, [50, 90]).round(-2) / 1000
    lengths = (len(ours), len(theirs), long_percent(ours), long_percent(theirs))
    return LiveScore(scores["core"].f1, scores["end"].f1, float(median), float(p90), *lengths)


def long_percent(lengths: list[int]) -> float:
    return round(100 * sum(length for length in lengths if length > LONG_TOKENS) / sum(lengths), 1)


def _publications(punctuator: Punctuator, speeches: list[Speech], quiet: bool) -> Iterator[tuple[int, Sentence]]:
    by_tick: dict[int, list[Segment]] = defaultdict(list)
    for speech in speeches:
        for at_ms, segment in speech.arrivals:
            by_tick[at_ms + -at_ms % _TICK_MS].append(segment)
    engine, ticks = punctuator.engine(), sorted(by_tick)
    for start_ms, next_ms in zip(ticks, [*ticks[1:], ticks[-1] + _TICK_MS], strict=True):
        last_ms = min(next_ms, start_ms + punctuator.options.long_quiet_ms + 2 * _TICK_MS)  # nothing is open by then
        for now_ms in range(start_ms, last_ms, _TICK_MS):
            for output in engine.feed(by_tick.get(now_ms, ()), now_ms if quiet else 0):
                if isinstance(output, Sentence):
                    yield now_ms, output


def _speech(session_id: str, recording: Recording, utterances: bool, times: bool, partials: bool) -> Speech:
    """Where speakers overlap, the later utterance waits for the earlier, as it would in one recogniser."""
    speech = Speech(Document([], []), [], [])
    clock_ms = 0
    for utterance in recording.segments:
        tokens, labels = read_document(utterance.text)
        whole = Segment(text="", start_ms=utterance.start_ms, end_ms=utterance.end_ms, words=utterance.words)
        spans = time_tokens(tokens, whole, clock_ms) if tokens else None
        if not spans:
            continue
        speech.reference.tokens.extend(tokens)
        speech.reference.labels.extend(labels)
        speech.said_ms.extend(span.end_ms for span in spans)
        for stop in range(_STREAMED_TOKENS, len(tokens) if partials else 0, _STREAMED_TOKENS):
            partial = Segment(session_id=session_id, text=spoken(tokens[:stop]), final=False)
            speech.arrivals.append((spans[stop - 1].end_ms, partial))
        size = len(tokens) if utterances else _STREAMED_TOKENS
        for start in range(0, len(tokens), size):
            piece, timed = tokens[start : start + size], spans[start : start + size]
            clock_ms = timed[-1].end_ms
            segment = Segment(session_id=session_id, text=spoken(piece))
            if times:
                segment.start_ms, segment.end_ms = timed[0].start_ms, clock_ms
            if times and utterance.words:
                segment.words = [Word(token, *span[:2]) for token, span in zip(piece, timed, strict=True)]
            speech.arrivals.append((clock_ms, segment))
    speech.arrivals.append((clock_ms, Segment(session_id=session_id, end=True)))
    return speech
