"""The command line's grammar. Every setting is also a flag."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from judou.options import Options
from judou_stream.settings import Settings, flag_of

_MODEL = ["model", "bert", "device", "precision", "threads"]
_MARKING = [*_MODEL, "max_sentence_tokens", "marks", "protected_phrases", "unit"]
_TEXT = [*_MARKING, "respell_phrases", "numbers", "fillers"]
_TIMING = ["lookahead_tokens", "short_quiet_ms", "long_quiet_ms"]
_TRAINING = ["bert", "device", "threads"]
_FORMAT = ["format", "keep_end_marks"]
_ENGINE = list(Options.__struct_fields__)
_API = ["http_host", "http_port", "api_origins", "api_max_connections"]
#: Secrets have no flags, since other users can see a process's flags.
_SERVICE = [
    name for name in Settings.__struct_fields__ if not name.endswith("_password") and not name.startswith("api_")
]
_CLIENT = [name for name in _SERVICE if name.endswith("_topic") or name.startswith(("broker", "codec", "tls", "sasl"))]


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("judou", version("judou"))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("judou", description="Real-time punctuation for Mandarin speech recognition.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of settings")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    hints = get_type_hints(Settings, include_extras=True)

    def command(name: str, module: str, summary: str, settings: Iterable[str]) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(module=module)
        group = added.add_argument_group("settings", "Flags override JUDOU_* variables, which override the file.")
        group.add_argument(
            "--config", type=Path, metavar="FILE", default=argparse.SUPPRESS, help="a TOML file of settings"
        )
        for setting in settings:
            _add_setting(group, setting, hints[setting])
        return added

    command(
        "demo",
        "demo",
        "replay a few sessions through an embedded broker and a real worker",
        [*_MODEL, "unit", "numbers", "fillers", "codec", "web", "http_host", "http_port"],
    )

    serve = command("serve", "serve", "run a worker", _SERVICE)
    serve.add_argument("--embedded", action="store_true", help="start a throw-away broker, and print its address")

    command("api", "api", "serve HTTP and WebSocket, with no broker", [*_ENGINE, *_FORMAT, *_API])

    send = command("send", "topics", "put JSON Lines segments on the input topic", [*_CLIENT, *_FORMAT, "partitions"])
    _add_input(send, segments=True)

    tail = command("tail", "topics", "print the output topic as JSON Lines", _CLIENT)
    tail.add_argument("--topic", default="sentences", help="sentences (the default), drafts or rejected")
    tail.add_argument("--new", action="store_true", help="skip what the topic holds already")
    tail.add_argument("--count", type=int, metavar="N", help="exit after this many records")

    pipe = command("pipe", "pipe", "JSON Lines segments to sentences, with no broker", [*_ENGINE, *_FORMAT])
    _add_input(pipe, segments=True)
    pipe.add_argument("--output", choices=["jsonl", "srt", "vtt"], default="jsonl", help="what to write")
    pipe.add_argument(
        "--line-chars",
        type=int,
        default=20,
        metavar="N",
        help="the longest subtitle, in Chinese characters (default: 20)",
    )
    pipe.add_argument(
        "--subtitle-style",
        choices=["marks", "broadcast"],
        default="marks",
        help="broadcast drops a comma or full stop at a cue's end, and writes a space for one inside it",
    )

    _add_input(
        command(
            "punctuate",
            "punctuate",
            "punctuate text, a document a line, or the speech in subtitles, lyrics or a transcript",
            [*_TEXT, "existing_marks"],
        ),
        segments=False,
    )

    train = command("train", "train", "train or fine-tune a model on punctuated text", _TRAINING)
    train.add_argument("--data", type=Path, required=True, help="a file or folder of punctuated text or subtitles")
    train.add_argument("--output", type=Path, required=True, help="the model folder; a run cut short in it is resumed")
    train.add_argument("--recipe", type=Path, help="a TOML recipe, such as config/scratch.toml")
    train.add_argument("--dev", type=Path, help="text to report F1 on; by default some of --data is held out")
    train.add_argument("--overwrite", action="store_true", help="replace a finished model in the output folder")
    train.add_argument("--keep-run", action="store_true", help="keep the prepared text and the checkpoint afterwards")
    train.add_argument("--minutes", type=float, help="the time budget, in place of the recipe's")
    train.add_argument("--teacher", action="store_true", help="train a new adapter for the BERT, in place of a DABLSTM")
    train.add_argument(
        "--from",
        dest="base",
        nargs="?",
        const="shipped",
        metavar="MODEL",
        help="fine-tune a model folder, `shipped` or `accurate`",
    )

    hanlp = command("train-hanlp", "train", "train a small HanLP model on treebanks", ["device", "threads"])
    hanlp.add_argument("--data", type=Path, required=True, help="a file or folder of .conllu, plain or .xz")
    hanlp.add_argument("--output", type=Path, required=True, help="a new folder")
    hanlp.add_argument("--epochs", type=int, default=10, metavar="N", help="passes through the text (default: 10)")
    hanlp.add_argument(
        "--vectors",
        default="google-bert/bert-base-chinese",
        metavar="BERT",
        help="the name or folder of a BERT to take characters' vectors from; empty for none (default: %(default)s)",
    )

    evaluate = command("evaluate", "evaluate", "score a model on punctuated text", [*_MARKING, *_TIMING])
    evaluate.add_argument(
        "paths", type=Path, nargs="*", metavar="FILE", help="files or folders; by default standard input"
    )
    evaluate.add_argument("--stream", action="store_true", help="feed the text in random segments of 2 to 12 tokens")
    evaluate.add_argument(
        "--live", action="store_true", help="replay timed transcripts on a simulated clock, and measure the wait too"
    )
    evaluate.add_argument("--json", action="store_true", help="print the scores as JSON")
    evaluate.add_argument("--html", type=Path, metavar="FILE", help="also write a page with the errors in context")
    return parser


def _add_input(parser: argparse.ArgumentParser, *, segments: bool) -> None:
    parser.add_argument("file", type=Path, nargs="?", metavar="FILE", help="by default standard input")
    parser.add_argument("--encoding", default="", help="by default UTF-8, GB18030, Big5 and UTF-16 are told apart")
    if segments:
        parser.add_argument("--session-id", default="", metavar="ID", help="for segments that have none")


def _add_setting(group: argparse._ArgumentGroup, name: str, hint: Any) -> None:
    kind, meta = get_args(hint)
    default = getattr(Settings(), name)
    options: dict[str, Any] = {"help": meta.description + (f" (default: {default})" if default not in ("", ()) else "")}
    if kind is bool:
        options["action"] = argparse.BooleanOptionalAction
    elif get_origin(kind) is tuple:
        options |= {"action": "append", "metavar": "TEXT"}
    elif choices := get_args(kind):
        options["choices"] = [choice for choice in choices if choice]
    else:
        options["metavar"] = "N" if kind is int else "TEXT"
    group.add_argument(flag_of(name), default=argparse.SUPPRESS, **options)
