"""Numbers in their written form, beside wetext, and what the stages cost."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import partial

import cn2an
import regex
import rjieba

from benchmarks.common import Text, row
from harness.speech import paragraph
from judou import Punctuator
from judou.files.documents import find_files, read_documents
from judou.options import Options
from judou.sentences.pending import PendingSentence
from judou.sentences.stages import pass_through, stages_for
from judou.text.tokens import tokenize

type Converter = Callable[[str], str]

#: A number that stands in Chinese text, and is no part of a Latin name, a clock time or a date such as 2020-1-5.
NUMBER = regex.compile(r"(?<![!-~])(?P<digits>[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?)(?P<percent>[%％])?(?![!-~])")
NUMERAL = regex.compile("[零〇一二两三四五六七八九十百千万亿]")
NUMBER_TAGS = ("m", "mq", "t", "x")
LONGEST_QUANTITY = 9  # digits; a longer number is a telephone's or an account's
OWN_SENTENCES = ["2026年3月15日，产量增长了8.5%，达到1200吨。", "这件事十分重要，千万不要三心二意。"]


def run(text: Text, arguments) -> None:
    from wetext import Normalizer

    toy = arguments.toy
    sentences = written_sentences(text)[: 50 if toy else None]
    stages = stages_for(Options(numbers="digits"))
    converters = {
        "judou": partial(through, stages),
        "judou, on the marks that it predicts": Punctuator(
            device="cpu", numbers="digits", existing_marks="redo"
        ).punctuate,
        "wetext": Normalizer(lang="zh", operator="itn").normalize,
    }
    row("Converter", "Numbers restored", "Numerals in words converted", "Any numerals converted", "CPU µs a sentence")
    row(*["---"] * 5)
    for name, convert in converters.items():
        counts = score(convert, sentences)
        sample = sentences[::10]
        cost = cpu_seconds(partial(list, map(convert, sample))) / len(sample)
        shares = (share(counts[kind, True], counts[kind, False]) for kind in ("number", "in word", "numeral"))
        row(name, *shares, round(cost * 1e6))
    print()
    throughput(text, 2000 if toy else 100_000)


def written_sentences(text: Text) -> list[str]:
    if text.path is None:
        documents = [*OWN_SENTENCES, paragraph(0, 100)]
    else:
        documents = [document for file in find_files(text.path) for document in read_documents(file)]
    return [sentence for document in documents for sentence in regex.findall(r"[^。？！\n]+[。？！]?", document)]


def through(stages, sentence: str) -> str:
    """The sentence after the stages, with its own marks."""
    return finish(stages, PendingSentence(*tokenize(sentence), {}, [], False)).text()


def finish(stages, sentence: PendingSentence) -> PendingSentence:
    try:
        next(pass_through(stages, sentence))
    except StopIteration as done:
        return done.value
    raise AssertionError("a stage asked for a model")


def score(convert: Converter, sentences: list[str]) -> Counter:
    counts = Counter()
    for sentence in sentences:
        counts.update(("number", back) for _, back in restored(convert, sentence))
        for _, in_word, changed in numerals(convert, sentence):
            counts["numeral", changed] += 1
            counts["in word", changed] += in_word
    return counts


def spell(number: regex.Match) -> str:
    """As it is said: years and codes digit by digit, and the rest as quantities."""
    digits = number["digits"].replace(",", "")
    is_year = len(digits) == 4 and digits.startswith(("1", "20")) and number.string.startswith("年", number.end())
    is_code = digits.isdecimal() and (digits.startswith("0") or len(digits) > LONGEST_QUANTITY)
    spoken = cn2an.an2cn(digits, "direct" if is_year or is_code else "low")
    return f"百分之{spoken}" if number["percent"] else spoken


def restored(convert: Converter, sentence: str) -> Iterator[tuple[str, bool]]:
    """Each number of two or more digits, and whether the same digits come back after being spelled out."""
    wanted = [found for found in NUMBER.finditer(sentence) if len(found["digits"]) > 1]
    if wanted:
        result = convert(NUMBER.sub(spell, sentence)).replace("％", "%")
        got = Counter(regex.findall(r"[0-9]+(?:\.[0-9]+)?%?", result))
        for found in wanted:
            number = found[0].replace(",", "").replace("％", "%")
            got[number] -= 1
            yield found[0], got[number] >= 0


def numerals(convert: Converter, sentence: str) -> Iterator[tuple[str, bool, bool]]:
    """Each word with a numeral that the writer left: whether it is no mere number, and whether it was changed."""
    if not NUMERAL.search(sentence):
        return
    blocks = SequenceMatcher(None, sentence, convert(sentence), autojunk=False).get_matching_blocks()
    kept = {place for start, _, size in blocks for place in range(start, start + size)}
    start = 0
    for word, tag in rjieba.tag(sentence, False):
        if places := [start + found.start() for found in NUMERAL.finditer(word)]:
            yield word, len(word) > 1 and tag not in NUMBER_TAGS, not kept.issuperset(places)
        start += len(word)


def share(yes: int, no: int) -> str:
    return f"{yes / max(yes + no, 1):.1%} of {yes + no:,}"


def throughput(text: Text, characters: int) -> None:
    """The CPU time that each stage takes, as a share of the time of whole texts with no stage."""
    lines = text.lines(500, characters)
    punctuator, sentences = Punctuator(device="cpu"), []
    whole = cpu_seconds(lambda: punctuator.punctuate_many(lines))
    punctuator.stepper.stages = [partial(collect, sentences)]
    punctuator.punctuate_many(lines)
    settings = {
        "numbers": {"numbers": "digits"},
        "fillers": {"fillers": "drop"},
        "respell_phrases": {"respell_phrases": True, "protected_phrases": ("Kubernetes", "KPI", "人工智能")},
    }
    settings["all three"] = {name: value for options in settings.values() for name, value in options.items()}
    row("Stage", "CPU time added")
    row("---", "---")
    for name, options in settings.items():
        stages = stages_for(Options(**options))
        cost = cpu_seconds(lambda stages=stages: [finish(stages, sentence) for sentence in sentences])
        row(name, f"{cost / whole:.1%}")


def collect(sentences: list[PendingSentence], sentence: PendingSentence):
    yield from ()
    sentences.append(sentence)
    return sentence


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began
