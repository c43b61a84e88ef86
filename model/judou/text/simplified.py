"""Traditional characters and their Simplified forms. A DABLSTM of characters stores what it needs of them."""

from functools import cache

import opencc

_TAIWAN_FORMS = {"著": "着", "妳": "你"}  # Simplified Chinese has these too, so OpenCC leaves them


@cache
def simplified_forms() -> dict[str, str]:
    characters = [chr(point) for point in range(0x3400, 0xA000)]
    converted = opencc.OpenCC("t2s").convert("\n".join(characters)).split("\n")
    forms = {old: new for old, new in zip(characters, converted, strict=True) if old != new} | _TAIWAN_FORMS
    return {old: forms.get(new, new) for old, new in forms.items()}
