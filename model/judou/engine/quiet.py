"""How sure judou must be that a sentence is finished, to close it after some quiet."""

from typing import NamedTuple

from judou.engine.pauses import NUMBER_BREAK_MS, WORD_BREAK_MS
from judou.engine.state import SessionState
from judou.options import Options
from judou.text.long_numbers import is_unfinished, may_go_on
from judou.text.quantities import POWERS, is_numeral


class _Step(NamedTuple):
    """From so many `times` the setting `short_quiet_ms`, these chances close a sentence."""

    times: int
    usual: int
    bare: int  # for a few tokens or a number alone, which is often all that a caller has to say
    cautious: int  # while the next segment may still be being spoken: a recogniser is quiet until it has all of one


_STEPS = (_Step(1, 68, 65, 98), _Step(2, 52, 25, 96), _Step(4, 25, 10, 90), _Step(8, 10, 5, 70), _Step(16, 3, 3, 12))
_BARE_TOKENS = 3
_AFTER_AMOUNT_TIMES = 4  # close on 一百 by then, or a later 五十件 would make it 150
_STALE_PARTIAL_TIMES = 8  # a recogniser may never withdraw a noise that it took for a word
_TOKEN_MS = 280  # of slow speech
_PROMPT_TOKENS = 2  # of a segment, whose time the shortest wait allows for anyway
_FADING = 0.97  # of the memory of a long segment, with each later one
NEVER = 101


def waits_ms(options: Options) -> list[int]:
    """The lengths of quiet at which the bar drops."""
    steps = (step.times * options.short_quiet_ms for step in _STEPS)
    return [*(wait for wait in steps if wait < options.long_quiet_ms), options.long_quiet_ms]


def needed_percent(state: SessionState, quiet_ms: int, next_due_ms: int, options: Options) -> int:
    partial = state.partial if state.partial and state.partial.text else None
    if partial and partial.continues:
        return NEVER  # the open text may end inside a word
    if quiet_ms >= options.long_quiet_ms:
        return 0
    if partial and quiet_ms < _STALE_PARTIAL_TIMES * options.short_quiet_ms:
        return NEVER
    tokens = state.transcript.tokens
    if (quiet_ms < WORD_BREAK_MS and may_go_on(tokens)) or (quiet_ms < NUMBER_BREAK_MS and is_unfinished(tokens)):
        return NEVER
    may_be_speaking = quiet_ms < max((state.segment_tokens - _PROMPT_TOKENS) * _TOKEN_MS, next_due_ms)
    reached = [step for step in _STEPS if quiet_ms >= step.times * options.short_quiet_ms]
    if not reached:
        return NEVER
    if may_be_speaking or partial:
        return reached[-1].cautious
    if reached[-1].times >= _AFTER_AMOUNT_TIMES and tokens and tokens[-1] in POWERS:
        return 0
    return reached[-1].bare if _is_bare_reply(tokens) else reached[-1].usual


def _is_bare_reply(tokens: list[str]) -> bool:
    return len(tokens) <= _BARE_TOKENS or all(map(is_numeral, tokens))


def note_segment(state: SessionState, tokens: int) -> None:
    """Learn how much the recogniser sends at once."""
    state.segment_tokens = max(float(tokens), state.segment_tokens * _FADING)
