"""The sizes of a DABLSTM, known without torch."""

from typing import Annotated

import msgspec

CONTEXT = 100  # settled tokens that attention can see
Size = Annotated[int, msgspec.Meta(gt=0)]


class Shape(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    blocks: Size = 3
    width: Size = 160
    heads: Size = 4
    head_width: Size = 32
    token_width: Size = 96
    ngram_width: Size = 32
