"""The places inside English speech, where marks are decided a little differently."""

from itertools import pairwise


def is_latin(token: str) -> bool:
    return token.isascii() and token[0].isalpha()


def english_places(tokens: list[str]) -> list[int]:
    """The places of the Latin words whose next token is one too, as far as that is known."""
    latin = [place for place, token in enumerate(tokens) if is_latin(token)]
    return [place for place, after in pairwise([*latin, len(tokens)]) if after == place + 1]
