"""`judou punctuate`"""

from argparse import Namespace

from judou.punctuator import Punctuator
from judou_stream.cli.console import Input, write_out
from judou_stream.files.rewrite import punctuate_file
from judou_stream.settings import Settings

MAX_LINE_CHARS = 10_000_000


def punctuate(arguments: Namespace, settings: Settings) -> int:
    source = Input(arguments, MAX_LINE_CHARS)
    for text in punctuate_file(Punctuator(**settings.engine_options), source.name, source.lines()):
        write_out(text.encode())
    return source.status
