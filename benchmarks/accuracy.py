"""F1 whole and streamed, against look-ahead, and under a recogniser's noise."""

import random
from argparse import Namespace
from collections.abc import Callable
from itertools import accumulate, chain
from pathlib import Path
from statistics import fmean, median

import opencc

from benchmarks.common import Text, row
from judou import Draft, Punctuator, Segment, Sentence
from judou.evaluation.live import LONG_TOKENS, long_percent
from judou.evaluation.scores import (
    Document,
    align,
    cut_at_random,
    predict,
    read_document,
    score,
    sentence_lengths,
    spoken,
)
from judou.text.labels import MARKS, Label
from judou.text.render import join_sentences
from judou.training.corpus import spell_numbers
from judou.training.noise import homophones

LOOKAHEADS = (1, 2, 3, 4, 6, 8)

type Predictor = Callable[[list[Document]], list[Document]]


def mean_f1(files: dict[str, list[Document]], predictor: Predictor) -> float:
    return fmean(score(documents, predictor(documents))["core"].f1 for documents in files.values())


def whole(punctuator: Punctuator) -> Predictor:
    return lambda documents: predict(punctuator, documents, streamed=False)


def run(text: Text, arguments: Namespace) -> None:
    files, punctuator = text.files, Punctuator(arguments.model, device="cpu")
    predicted = {name: whole(punctuator)(documents) for name, documents in files.items()}
    by_file = {name: score(files[name], predicted[name])["core"].f1 for name in files}
    row("Core F1 by file", by_file, f"mean {fmean(by_file.values()):.2f}")
    everything = [document for documents in files.values() for document in documents]
    for name, scores in score(everything, [d for documents in predicted.values() for d in documents]).items():
        row(name, *scores)
    ours, theirs = (sentence_lengths(list(chain(*side.values()))) for side in (predicted, files))
    row("Sentences, against the reference's", f"{len(ours) / len(theirs):.2f}")
    row(f"Text in sentences over {LONG_TOKENS} tokens", f"{long_percent(ours)}%", f"{long_percent(theirs)}% there")
    row("fp32", f"{mean_f1(files, whole(Punctuator(arguments.model, device='cpu', precision='fp32'))):.2f}")
    row("Segments of 2 to 12", f"{mean_f1(files, lambda documents: predict(punctuator, documents, streamed=True)):.2f}")
    for name, change in _noises(punctuator).items():
        changed = {file: list(map(change, documents)) for file, documents in files.items()}
        row(name, f"{mean_f1(changed, whole(punctuator)):.2f}")
    row("Draft marks that later change", _draft_changes(everything[::5]))
    row("Look-ahead", "F1 in segments of 3", "Median tokens heard before a sentence is published")
    curve = {
        lookahead: in_threes(Punctuator(arguments.model, device="cpu", lookahead_tokens=lookahead), files)
        for lookahead in LOOKAHEADS
    }
    for lookahead, (f1, delay) in curve.items():
        row(lookahead, f"{f1:.2f}", delay)
    if arguments.plot:
        _plot({lookahead: f1 for lookahead, (f1, _) in curve.items()}, fmean(by_file.values()), arguments.plot)


def in_threes(punctuator: Punctuator, files: dict[str, list[Document]]) -> tuple[float, float]:
    """F1, and the median delay in tokens."""
    delays: list[int] = []

    def predictor(documents: list[Document]) -> list[Document]:
        engine, texts, published = punctuator.engine(), [[] for _ in documents], [0] * len(documents)
        for start in range(0, max(len(tokens) for tokens, _ in documents), 3):
            segments = [
                Segment(session_id=str(n), text=spoken(tokens[start : start + 3]), end=start + 3 >= len(tokens))
                for n, (tokens, _) in enumerate(documents)
                if start < len(tokens)
            ]
            for sentence in engine.feed(segments, 0):
                assert isinstance(sentence, Sentence)
                n = int(sentence.session_id)
                texts[n].append(sentence.text)
                published[n] += len(read_document(sentence.text).tokens)
                if start + 3 < len(documents[n].tokens):
                    delays.append(start + 3 - published[n])
        return [read_document(join_sentences(own)) for own in texts]

    return mean_f1(files, predictor), median(delays)


def _noises(punctuator: Punctuator) -> dict[str, Callable[[Document], Document]]:
    chance, vocabulary = random.Random(0), punctuator.stepper._backend.vocabulary
    twins, traditional = homophones(vocabulary.tokens), opencc.OpenCC("s2tw")

    def written(document: Document) -> str:
        return "".join(
            token + (MARKS[label.mark] or (" " if token.isascii() else ""))
            for token, label in zip(*document, strict=True)
        )

    def misheard(token: str) -> str:
        swap = chance.random() < 0.05 and token in vocabulary.tokens and "一" <= token <= "鿿"
        return vocabulary.tokens[chance.choice(twins[vocabulary.ids([token])[0]])] if swap else token

    return {
        "Traditional characters": lambda document: read_document(traditional.convert(written(document))),
        "Numbers spelled out": lambda document: read_document(
            spell_numbers(written(document).replace(" %", "%").replace(" 年", "年"))
        ),
        "5% homophones": lambda document: document._replace(tokens=list(map(misheard, document.tokens))),
    }


def _draft_changes(documents: list[Document]) -> str:
    """Over the places between a draft's tokens where it or the published sentence has a mark."""
    punctuator, chance = Punctuator(device="cpu", drafts=True, draft_interval_ms=0), random.Random(0)
    changed, marked, drafts, unsteady = 0, 0, 0, 0
    for tokens, _ in documents:
        session = punctuator.session()
        outputs = [
            output for s in cut_at_random(tokens, chance) for output in session.feed(s.text or "")
        ] + session.end()
        sentences = [read_document(output.text) for output in outputs if isinstance(output, Sentence)]
        final = Document(*([item for part in parts for item in part] for parts in zip(*sentences, strict=True)))
        starts = [0, *accumulate(len(sentence.tokens) for sentence in sentences)]
        for draft in (output for output in outputs if isinstance(output, Draft) and output.text):
            shown, start = read_document(draft.text), starts[draft.seq]
            part = slice(start, start + len(shown.tokens))
            pairs: list[tuple[Label, Label]] = align(shown, Document(final.tokens[part], final.labels[part]))
            wrong = sum(a.mark != b.mark for a, b in pairs)
            changed, marked = changed + wrong, marked + sum(bool(a.mark or b.mark) for a, b in pairs)
            drafts, unsteady = drafts + 1, unsteady + bool(wrong)
    return f"{changed / marked:.1%} of marks, in {unsteady / drafts:.1%} of drafts"


def _plot(curve: dict[int, float], whole_f1: float, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6, 3.4), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.axhline(whole_f1, color="grey", linestyle="--", label="whole text")
    axes.plot(list(curve), list(curve.values()), "o-", color="#c2402a", label="streamed, 3 tokens a segment")
    axes.set(xlabel="lookahead_tokens", ylabel="mean core F1", xticks=list(curve))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path)
