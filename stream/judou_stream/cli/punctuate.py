"""`judou punctuate`"""

from argparse import Namespace
from itertools import chain

from judou.punctuator import Punctuator
from judou_stream.cli.console import Input, write_lines
from judou_stream.settings import Settings
from judou_stream.subtitles.in_place import is_subtitles, punctuate_subtitles

MAX_LINE_CHARS = 10_000_000


def punctuate(arguments: Namespace, settings: Settings) -> int:
    source = Input(arguments, MAX_LINE_CHARS)
    punctuator = Punctuator(**settings.engine_options)
    batches = ([line.text for line in batch] for batch in source.lines())
    first = next(batches, [])
    if is_subtitles(first):
        write_lines(line.encode() for line in punctuate_subtitles(punctuator, [*first, *chain(*batches)]))
    else:
        for batch in chain([first], batches):
            write_lines(text.encode() for text in punctuator.punctuate_many(batch))
    return source.status
