"""IWSLT2012-zh by PaddleSpeech's protocol, before and after fine-tuning on the other files in the test's folder."""

import re
import tempfile
from argparse import Namespace
from pathlib import Path

from benchmarks.common import Text, row, seconds
from harness.commands import judou
from harness.speech import paragraph
from judou import Punctuator
from judou.evaluation.scores import Document, read_document, score
from judou.files.documents import find_files, read_documents
from judou.text.labels import Label

_TEST = "test2012.txt"
#: For the DABLSTM, two passes were better than four on test2011, when tuned on the other two. Only the passes end the
#: run, so that a slow machine gets the same result.
_RECIPE = "[training]\nmax_passes = 2\nminutes = 1000\n[teacher]\nminutes = 1000"
_DOCUMENT_LINES = 40  # a subtitle's end is not a sentence's, so lines are run together for training too


def run(text: Text, arguments: Namespace) -> None:
    if arguments.toy:
        lines, test = [paragraph(n, 1) for n in range(_DOCUMENT_LINES)], paragraph(-1)
    else:
        assert text.path, f"--text must be a folder that holds {_TEST}"
        lines = [line for file in find_files(text.path) if file.name != _TEST for line in read_documents(file)]
        test = " ".join(read_documents(text.path / _TEST))
    documents = (" ".join(lines[start : start + _DOCUMENT_LINES]) for start in range(0, len(lines), _DOCUMENT_LINES))
    row("Model", "Comma", "Stop", "Question", "Macro F1")
    row("As it is", *scores(Punctuator(arguments.model, device="cpu"), test))
    with tempfile.TemporaryDirectory() as folder:
        data, tuned = Path(folder, "tuning.txt"), Path(folder, "model")
        data.write_text("\n".join(documents), "utf-8")
        (recipe := Path(folder, "recipe.toml")).write_text(_RECIPE)
        base = arguments.model or "shipped"
        command = ["train", "--from", base, "--recipe", recipe, "--data", data, "--output", tuned]
        took = seconds(lambda: judou(*command, timeout=7200).check_returncode())
        row(f"Fine-tuned in {took:.0f} s", *scores(Punctuator(tuned, device="cpu"), test))


def scores(punctuator: Punctuator, reference: str) -> list[float]:
    """Only ，。？ are predicted. The other marks stay in the input, and their places are not scored."""
    given = re.sub("[，。？]", " ", reference)
    predicted = punctuator.punctuate(re.sub(" +(?=[^ -~])|(?<=[^ -~]) +", "", given))
    held = {place for place, label in read_document(given).by_place().items() if label.mark}

    def unheld(text: str) -> Document:
        document = read_document(text)
        labels = [Label() if place in held else label for place, label in document.by_place().items()]
        return document._replace(labels=labels)

    found = score([unheld(reference)], [unheld(predicted)])
    return [found[name].f1 for name in ("comma", "period", "question", "macro")]
