"""Tell a producer's retry from new speech.

A segment that repeats a recent one may still be new: a call that reuses an id often opens just as the last one did.
So a repeat is held, until the `seq` of the next new segment shows which it was.
"""

import hashlib

import msgspec

from judou.engine.state import SessionState
from judou.records import Segment

_RECENT_SEGMENTS = 128
_DIGEST_BYTES = 8
_MOST_HELD_BYTES = 100_000  # no two calls agree for longer
_PROMPT_MS = 10_000  # a repeat that comes this soon after a session's end is a retry, unless what follows says not

_encode = msgspec.msgpack.Encoder(order="deterministic").encode


def admit(state: SessionState, segment: Segment, ended_for_ms: int) -> list[Segment]:
    """The segments to hear now: none for a repeat, or else this one, after any held ones that it shows to be new."""
    if segment.seq is None:
        return [*stop_waiting(state), segment]
    digest = _digest(segment)
    if digest in state.recent or digest in state.earlier:
        _hold(state, segment, ended_for_ms, from_earlier_call=digest not in state.recent)
        return []
    held, state.held = state.held, []
    if not held:
        return [segment]
    if _follows(segment, state.last_input_seq):  # they had no place in the count
        return [segment]
    return [*held, segment] if _follows(segment, held[-1].seq) or state.held_is_new else [segment]


def stop_waiting(state: SessionState) -> list[Segment]:
    """Nothing has followed the held segments. Those that may well be new are given up, to be heard."""
    if not (state.held and state.held_is_new):
        return []
    held, state.held = state.held, []
    return held


def remember(state: SessionState, segment: Segment) -> None:
    """A counter that drops means that the producer has restarted, so what it sent before is an earlier call."""
    if segment.seq is None:
        return
    if state.last_input_seq is not None and segment.seq < state.last_input_seq:
        state.earlier, state.recent = state.recent, b""
        state.transcript.restarted = segment.seq <= 1  # any other may only have been overtaken
    state.recent = state.recent[_DIGEST_BYTES * (1 - _RECENT_SEGMENTS) :] + _digest(segment)
    state.last_input_seq = segment.seq


def _hold(state: SessionState, segment: Segment, ended_for_ms: int, *, from_earlier_call: bool) -> None:
    """Only a run of repeats that count on from each other is held. One whose audio times repeat too is no new call."""
    if segment in state.held:
        return
    if not (state.held and _follows(segment, state.held[-1].seq)):
        opens_late = state.ended and ended_for_ms > _PROMPT_MS and state.recent.startswith(_digest(segment))
        is_next = from_earlier_call and _follows(segment, state.last_input_seq)
        if state.held and state.held_is_new and not is_next:
            return  # a plain retry, while other segments wait
        state.held = []
        state.held_is_new = (opens_late or is_next) and segment.end_ms is None and not segment.words
    state.held.append(segment)
    replays_whole_call = segment.end and not from_earlier_call
    if replays_whole_call or (len(_encode(state.held)) > _MOST_HELD_BYTES):
        state.held = []


def _follows(segment: Segment, seq: int | None) -> bool:
    return seq is not None and segment.seq == seq + 1


def _digest(segment: Segment) -> bytes:
    return hashlib.blake2b(_encode(segment), digest_size=_DIGEST_BYTES).digest()
