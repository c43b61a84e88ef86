"""Everything that training needs of the corpus, computed once and kept in the run's folder."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from judou.model.annotator import Annotator
from judou.model.folder import ModelFolder
from judou.model.vocabulary import SILENCE, Vocabulary
from judou.training import vectors
from judou.training.corpus import Corpus, match_sources, read_corpus
from judou.training.recipe import Recipe, Source
from judou.training.silences import silence_odds
from judou.training.word_vectors import word_vectors

log = logging.getLogger(__name__)

type Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Prepared:
    sources: list[Source]
    corpus: Corpus
    vocabulary: Vocabulary
    token_vectors: Vectors
    ngram_vectors: Vectors
    fingerprint: str  # changes with anything that the ids and vectors depend on


def prepare(
    recipe: Recipe,
    folder: Path,
    cache: Path,
    base: ModelFolder | None = None,
    held_out: frozenset[str] = frozenset(),
    device: str = "cpu",
) -> Prepared:
    sources = match_sources(folder, recipe.data)
    fingerprint = _fingerprint(recipe, sources, base, held_out)
    if not cache.exists() or stored_metadata(cache)["fingerprint"] != fingerprint:
        annotator = Annotator(recipe.words.hanlp, device) if recipe.design.words else None
        corpus, vocabulary = read_corpus(sources, recipe.data, base.vocabulary if base else None, held_out, annotator)
        if not vocabulary.knows_silence and _teaches_silence(recipe, list(sources), corpus):
            vocabulary = Vocabulary(
                [*vocabulary.tokens, SILENCE], vocabulary.aliases, vocabulary.ngrams, vocabulary.tags
            )
        torch.manual_seed(0)
        if base:
            tables = _inherited_tables(recipe, list(sources), corpus, vocabulary, base)
        else:
            tables = _counted_tables(recipe, list(sources), corpus, vocabulary)
        listed = msgspec.json.encode([vocabulary.tokens, vocabulary.aliases, *vocabulary.tags]).decode()
        partial = cache.with_suffix(".partial")
        arrays = {
            **vars(corpus),
            "ngram_keys": vocabulary.ngrams,
            "token_vectors": tables[0],
            "ngram_vectors": tables[1],
        }
        save_file(arrays, partial, {"fingerprint": fingerprint, "vocabulary": listed})
        partial.replace(cache)
    arrays, metadata = load_file(cache), stored_metadata(cache)
    tokens, aliases, *tags = msgspec.json.decode(metadata["vocabulary"])
    return Prepared(
        list(sources),
        Corpus(arrays["ids"], arrays["labels"], arrays["bounds"], arrays.get("tags", arrays["labels"][:, :0])),
        Vocabulary(tokens, aliases, arrays["ngram_keys"], tags),
        arrays["token_vectors"],
        arrays["ngram_vectors"],
        fingerprint,
    )


def _teaches_silence(recipe: Recipe, sources: list[Source], corpus: Corpus) -> bool:
    """The engine trusts any model that has the token, so it must not be added unless it will be trained."""
    return bool(recipe.training.silences and not recipe.design.words and silence_odds(sources, corpus).any())


def _counted_tables(recipe: Recipe, sources: list[Source], corpus: Corpus, vocabulary: Vocabulary) -> list[Vectors]:
    """Choose the vocabulary's n-grams, and make starting vectors for its tokens and for them."""
    data, shape = recipe.data, recipe.network
    if recipe.design.words:
        tokens = torch.from_numpy(word_vectors(vocabulary.tokens, corpus.ids, shape.token_width, recipe.words.vectors))
    else:
        tokens = vectors.token_vectors(vocabulary.tokens, shape.token_width, data.pretrained_vectors)
    if not shape.ngram_width:
        return [tokens.numpy(), np.zeros((1, 0), np.float32)]
    return [tokens.numpy(), _counted_ngrams(recipe, sources, corpus, vocabulary, tokens)]


def _counted_ngrams(
    recipe: Recipe, sources: list[Source], corpus: Corpus, vocabulary: Vocabulary, tokens: torch.Tensor
) -> Vectors:
    log.info("counting n-grams")
    emphasis = np.sqrt([source.weight for source in sources] / np.diff(corpus.bounds))
    vocabulary.ngrams = vectors.choose_ngrams(corpus, emphasis, recipe.data.max_ngrams, recipe.data.min_count)
    return vectors.ngram_vectors(corpus, vocabulary, tokens, recipe.network.ngram_width).numpy()


def _inherited_tables(
    recipe: Recipe, sources: list[Source], corpus: Corpus, vocabulary: Vocabulary, base: ModelFolder
) -> list[Vectors]:
    """The base model's vectors. A new token starts from the class that stood in for it.

    A new n-gram starts from its counts, under the linear map that best turns the old ones' counts into their vectors.
    """
    tokens, ngrams = (base.tables[name] * base.tables[f"{name}_scale"] for name in ("tokens", "ngrams"))
    added = vocabulary.tokens[len(tokens) :]
    log.info("%d new tokens", len(added))
    tokens = np.concatenate([tokens, tokens[base.vocabulary.ids(added)]])
    if not recipe.data.recount_ngrams:
        return [tokens, ngrams]
    counted = _counted_ngrams(recipe, sources, corpus, vocabulary, torch.from_numpy(tokens))
    _, here, there = np.intersect1d(vocabulary.ngrams, base.vocabulary.ngrams, return_indices=True)
    log.info("%d new n-grams", len(counted) - len(here))
    features = np.pad(counted, ((0, 0), (0, 1)), constant_values=1)
    mapped = features @ np.linalg.lstsq(features[here], ngrams[there])[0]
    mapped[here] = ngrams[there]
    return [tokens, mapped]


def _fingerprint(
    recipe: Recipe, sources: dict[Source, list[Path]], base: ModelFolder | None, held_out: frozenset[str]
) -> str:
    """Weights and styles are left out, so that they can change without a new count."""
    digest = hashlib.sha256()
    settings = msgspec.structs.replace(recipe.data, sources=())
    digest.update(msgspec.json.encode([settings, recipe.network.token_width, recipe.network.ngram_width]))
    digest.update(SILENCE.encode() if recipe.training.silences else b"")
    digest.update("".join(sorted(held_out)).encode())
    digest.update(base.tables["tokens"].tobytes() if base else b"")
    groups = list(sources.values())
    if recipe.design.words:
        words, weights = recipe.words, Path(recipe.words.hanlp, "model.pt")
        digest.update(b"" if weights.exists() else words.hanlp.encode())
        groups.append([file for file in (weights, Path(words.vectors)) if file.is_file()])
    for files in groups:
        digest.update(b"source")
        for file in files:
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def stored_metadata(path: Path) -> dict[str, str]:
    with safe_open(path, "np") as file:
        return dict(file.metadata())
