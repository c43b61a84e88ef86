"""What is stored of a session. docs/formats.md describes the format."""

import msgspec

from judou.engine.transcript import Transcript
from judou.records import Segment


class SessionState(msgspec.Struct, omit_defaults=True):
    """All that outlives a restart. It holds text, never ids or caches, so any model can take it over."""

    epoch: int
    transcript: Transcript = msgspec.field(default_factory=Transcript)
    seq: int = 0  # of the next sentence
    context: list[str] = []  # the last tokens published
    speaker: str | None = None
    partial: Segment | None = None
    last_input_seq: int | None = None
    recent: bytes = b""  # digests of the last segments that had a `seq`
    earlier: bytes = b""  # the same, of the call before this one under its id
    held: list[Segment] = []  # repeats that may turn out to open a new call
    held_is_new: bool = False  # whether to hear them if nothing follows
    owed_percent: int = 0  # how overdue a sentence end is: see `Committer`
    segment_tokens: float = 0  # the most that its recogniser has lately sent at once
    heard_at_ms: int | None = None  # the timestamp of its last record
    spoke_at_ms: int | None = None  # and of the last that had new text
    ended: bool = False  # kept for a while, only to know a retry
