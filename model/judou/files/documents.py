"""Read punctuated documents from .txt and .jsonl files, plain or in .xz."""

import io
import lzma
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import msgspec

from judou.errors import JudouError
from judou.files.lines import CHUNK_BYTES, Line, LineDecoder

SUFFIXES = (".txt", ".jsonl", ".txt.xz", ".jsonl.xz")


class _Record(msgspec.Struct):
    text: str


def find_files(path: Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[Path]:
    """The file itself, or the text files under a folder."""
    if not path.exists():
        raise JudouError(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.rglob("[!.]*") if file.name.lower().endswith(suffixes))
    if not files:
        raise JudouError(f"{path} holds no {', '.join(suffixes)} file")
    return files


def read_documents(path: Path | None) -> Iterator[str]:
    """A line is a document. In JSON Lines it is the field `text`, whose line breaks end paragraphs.

    With no path, it reads plain text from standard input.
    """
    return (text for _, text in read_numbered_documents(path))


def read_numbered_documents(path: Path | None) -> Iterator[tuple[int, str]]:
    """Each document with the number of its line, from 1. Blank lines count, but are no documents."""
    is_json = path is not None and path.name.lower().removesuffix(".xz").endswith(".jsonl")
    for line in _filled_lines(path):
        yield line.number, _record(path, line, _Record).text if is_json else line.text.strip()


def read_records[T](path: Path | None, kind: type[T]) -> Iterator[T]:
    """Each line of JSON Lines, as a `kind`."""
    return (_record(path, line, kind) for line in _filled_lines(path))


def _record[T](path: Path | None, line: Line, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(line.text.strip(), type=kind)
    except msgspec.DecodeError as error:
        raise _fault(path, line, error) from error


def _filled_lines(path: Path | None) -> Iterator[Line]:
    for line in chain.from_iterable(map(LineDecoder().feed, chain(_chunks(path), [b""]))):
        if line.fault:
            raise _fault(path, line, line.fault)
        if line.text.strip():
            yield line


def _chunks(path: Path | None) -> Iterator[bytes]:
    is_packed = path is not None and path.name.lower().endswith(".xz")
    try:
        with lzma.LZMAFile(path) if is_packed else io.FileIO(path or 0, closefd=bool(path)) as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk
    except (lzma.LZMAError, EOFError) as error:
        raise JudouError(f"{path} is not a whole .xz file: {error}") from error


def _fault(path: Path | None, line: Line, cause: object) -> JudouError:
    return JudouError(f"{path or 'standard input'}, line {line.number}: {cause}")
