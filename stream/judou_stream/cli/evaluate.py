"""`judou evaluate`"""

import logging
import os
from argparse import Namespace
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path
from statistics import fmean

import msgspec

from judou.errors import JudouError
from judou.evaluation.live import LONG_TOKENS, LiveScore, read_recordings, replay
from judou.evaluation.report import ScoredFile, html_report
from judou.evaluation.scores import NOTHING_TO_SCORE, Comparison, Score, compare, read_document, score
from judou.files.documents import LINE_SUFFIXES, SUFFIXES, find_files, warn_of_unread_files
from judou.files.references import read_reference
from judou.punctuator import Punctuator
from judou.text.gaps import has_mark
from judou_stream.cli.console import write_lines
from judou_stream.settings import Settings

log = logging.getLogger(__name__)

#: Whether each way of replaying sends whole utterances.
_LIVE_MODES = {"three tokens at a time": False, "an utterance at a time": True}


def evaluate(arguments: Namespace, settings: Settings) -> int:
    punctuator = Punctuator(**settings.engine_options)
    suffixes = LINE_SUFFIXES if arguments.live else SUFFIXES
    paths: list[Path | None] = [file for path in arguments.paths for file in find_files(path, suffixes)]
    for path in arguments.paths:
        warn_of_unread_files(path)
    if arguments.live:
        _evaluate_live(punctuator, paths or [None], arguments)
    else:
        _evaluate_text(punctuator, paths or [None], arguments)
    return 0


def _evaluate_live(punctuator: Punctuator, paths: list[Path | None], arguments: Namespace) -> None:
    if arguments.html or arguments.stream:
        raise JudouError("--live goes with neither --html nor --stream")
    reports = {}
    for file in paths:
        name, recordings = _name_of(file), read_recordings(file)
        texts = (utterance.text for recording in recordings for utterance in recording.segments)
        if not any(has_mark(text) and read_document(text).tokens for text in texts):
            raise JudouError(f"{name} has no marks to score: give punctuated transcripts")
        scores = {mode: replay(punctuator, recordings, utterances=whole) for mode, whole in _LIVE_MODES.items()}
        reports[name] = {mode: each._asdict() for mode, each in scores.items()}
        if not arguments.json:
            write_lines(line.encode() for line in [name, *starmap(_live_row, scores.items())])
    if arguments.json:
        write_lines([msgspec.json.encode({"files": reports})])


def _live_row(mode: str, live: LiveScore) -> str:
    return (
        f"  {mode}\n"
        f"    core F1 {live.core_f1:.2f}, sentence-end F1 {live.end_f1:.2f}\n"
        f"    a word waits {live.median_wait_s} s at the median, and {live.p90_wait_s} s at p90\n"
        f"    {live.sentences} sentences (the reference has {live.reference_sentences}), with {live.long_percent}% "
        f"of the text in ones of over {LONG_TOKENS} tokens (the reference has {live.reference_long_percent}%)"
    )


def _evaluate_text(punctuator: Punctuator, paths: list[Path | None], arguments: Namespace) -> None:
    if arguments.html:
        _check_report(arguments.html, paths)
    files = []
    for file in _scored_files(punctuator, paths, streamed=arguments.stream):
        files.append(file)
        if not arguments.json:
            write_lines(line.encode() for line in _table(file.name, file.comparison.scores))
    if not files:
        raise JudouError(f"{paths[0] or 'standard input'}: {NOTHING_TO_SCORE}")
    pooled = _pooled([file.comparison for file in files])
    mean = round(fmean(file.comparison.scores["core"].f1 for file in files), 2)
    if arguments.json:
        by_file = {file.name: _as_json(file.comparison.scores) for file in files}
        write_lines([msgspec.json.encode({"files": by_file, "all_files": _as_json(pooled), "mean_core_f1": mean})])
    else:
        summary = _table("all files together", pooled) if len(files) > 1 else []
        write_lines(line.encode() for line in [*summary, f"mean core F1 {mean:.2f}"])
    if arguments.html:
        method = (
            f"{punctuator.options.model or 'the shipped model'} on {'streamed' if arguments.stream else 'whole'} text"
        )
        arguments.html.write_text(html_report(files, method), "utf-8", "replace")


def _check_report(report: Path, paths: list[Path | None]) -> None:
    if not report.parent.is_dir():
        raise JudouError(f"--html {report}: there is no folder {report.parent}")
    if report.exists() and any(path and path.samefile(report) for path in paths):
        raise JudouError(f"--html {report} would overwrite the text to score")


def _scored_files(punctuator: Punctuator, paths: list[Path | None], *, streamed: bool) -> Iterator[ScoredFile]:
    for path in dict.fromkeys(paths):
        name, texts_by_line = _name_of(path), read_reference(path)
        try:
            comparison = compare(punctuator, list(texts_by_line.values()), streamed=streamed)
        except JudouError as error:
            raise JudouError(f"{name}: {error}") from error
        if comparison.scores["core"].support:
            yield ScoredFile(name, comparison, list(texts_by_line))
        elif texts_by_line:
            log.warning("%s is left out, since its only marks end its documents", name)


def _name_of(path: Path | None) -> str:
    """A zip from Chinese Windows leaves names that are not UTF-8."""
    return os.fsencode(path or "standard input").decode(errors="backslashreplace")


def _pooled(comparisons: list[Comparison]) -> dict[str, Score]:
    if len(comparisons) == 1:
        return comparisons[0].scores
    references = [document for comparison in comparisons for document in comparison.references]
    return score(references, [document for comparison in comparisons for document in comparison.predictions])


def _as_json(scores: dict[str, Score]) -> dict[str, dict[str, float]]:
    return {row: each._asdict() for row, each in scores.items()}


def _table(name: str, scores: dict[str, Score]) -> list[str]:
    rows = [
        f"  {row:{9 if row.isascii() or row == '“' else 8}} P {p:6.2f}  R {r:6.2f}  F1 {f1:6.2f}  n={support}"
        for row, (p, r, f1, support) in scores.items()
    ]
    return [name, *rows]
