"""Turn files of punctuated text into one array of token ids and one of labels."""

import logging
import random
import re
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import count, filterfalse
from pathlib import Path

import cn2an
import numpy as np
import opencc
from numpy.typing import NDArray

from judou.documents import find_files, read_documents
from judou.errors import JudouError
from judou.text.labels import COMMA, MARKS, read_labels
from judou.text.tokens import tokenize
from judou.training.recipe import Data, Source
from judou.vocabulary import CLASSES, ID_BITS, Vocabulary, spelling

log = logging.getLogger(__name__)

_GROUPING = re.compile(r"(?<=\d),(?=\d{3})")
_FREE_NUMBER = re.compile(r"(?<![A-Za-z\d.\-:/])\d{1,9}(?:\.\d{1,6})?[%年]?(?![A-Za-z\d.\-:/])", re.ASCII)
_TAIWAN_FORMS = {"著": "着", "妳": "你"}  # Simplified Chinese has these too, so OpenCC leaves them


@dataclass(frozen=True)
class Corpus:
    """Sources lie end to end: source `i` is `bounds[i]:bounds[i + 1]`."""

    ids: NDArray[np.uint16]
    labels: NDArray[np.uint8]
    bounds: NDArray[np.int64]


def match_sources(folder: Path, data: Data) -> dict[Source, list[Path]]:
    """Give each file to the first source that matches it, and drop the sources that the recipe rules out."""
    matched: dict[Source, list[Path]] = defaultdict(list)
    for file in find_files(folder):
        source = next((source for source in data.sources if file.match(source.files)), None)
        if source is None:
            log.warning("%s matches no source of the recipe, and is left out", file)
        elif source.licensed or not data.licensed_only:
            matched[source].append(file)
    if not matched:
        raise JudouError(f"no file in {folder} matches a source of the recipe")
    return matched


def spell_numbers(text: str) -> str:
    """Write numbers as a recogniser without text normalisation does: 12.5% as 百分之十二点五."""
    with warnings.catch_warnings(action="ignore"):
        return _FREE_NUMBER.sub(lambda number: cn2an.transform(number[0], "an2cn"), _GROUPING.sub("", text))


def read_corpus(
    sources: dict[Source, list[Path]], data: Data, base: Vocabulary | None, held_out: frozenset[str]
) -> tuple[Corpus, Vocabulary]:
    """Read every source. The vocabulary is new, or is `base` with the corpus's unseen tokens added."""
    chance = random.Random(0)
    serials: dict[str, int] = defaultdict(count().__next__)
    words, labels, bounds = [], [], [0]
    for source, files in sources.items():
        size = 0
        for file in files:
            for document in filterfalse(held_out.__contains__, read_documents(file)):
                tokens = tokenize(
                    (spell_numbers(document) if chance.random() < data.spelled_numbers else document) + "\n"
                )
                words.append(np.fromiter(map(serials.__getitem__, tokens.words), np.int32, len(tokens.words)))
                labels.append(read_labels(tokens))
                size += len(tokens.words)
        if not size:
            raise JudouError(f"no text in {', '.join(map(str, files))}")
        log.info("read %s tokens from %s", f"{size:,}", source.files)
        bounds.append(bounds[-1] + size)
    if not any(np.isin(rows[:-1, 0], range(COMMA, len(MARKS))).any() for rows in labels):
        raise JudouError("the training text has no marks inside its documents: it must be punctuated")
    serial = np.concatenate(words)
    vocabulary = _grow_vocabulary(dict(zip(serials, np.bincount(serial).tolist(), strict=True)), data, base)
    ids = np.array(vocabulary.ids(serials), np.uint16)[serial]
    return Corpus(ids, np.concatenate(labels), np.array(bounds)), vocabulary


def _grow_vocabulary(counts: dict[str, int], data: Data, base: Vocabulary | None) -> Vocabulary:
    simplified = _simplified_forms()
    forms: Counter[str] = Counter()
    for word, times in counts.items():
        form = spelling(word)
        forms[simplified.get(form, form)] += times
    tokens = dict.fromkeys(base.tokens if base else CLASSES)
    room = min(len(tokens) + data.max_tokens, 2**ID_BITS) - len(tokens)
    tokens.update(dict.fromkeys([f for f, n in forms.most_common() if n >= data.min_count and f not in tokens][:room]))
    aliases = {alias: form for alias, form in simplified.items() if form in tokens}
    return Vocabulary(list(tokens), aliases, base.ngrams if base else np.zeros(1, np.int64))


def _simplified_forms() -> dict[str, str]:
    characters = [chr(point) for point in range(0x3400, 0xA000)]
    converted = opencc.OpenCC("t2s").convert("\n".join(characters)).split("\n")
    forms = {old: new for old, new in zip(characters, converted, strict=True) if old != new} | _TAIWAN_FORMS
    return {old: forms.get(new, new) for old, new in forms.items()}
