"""Write the English text of the shipped recipe from NLTK's `masc_tagged` and `europarl_raw`.

python scripts/english.py nltk_data/corpora corpus/train english-test.txt
"""

import re
import sys
from pathlib import Path

_GENRES = "blog court-transcript debate-transcript essays face-to-face ficlets fiction jokes journal letters"
_DOCUMENT_LINES = 12
_HELD_OUT_EVERY = 40  # documents


def documents(text: str) -> list[str]:
    """Both corpora are tokenised, with about a sentence on each line. Headings end in no mark, and are left out."""
    text = re.sub(r" (?=n't\b|'(?:s|m|d|re|ve|ll)\b|[,.?!:;])|(?<=\w') (?=s\b)| __? ", "", text)
    lines = [line.strip() for line in text.split("\n") if line.rstrip(" \"')").endswith(tuple(".?!,"))]
    return [" ".join(lines[start : start + _DOCUMENT_LINES]) for start in range(0, len(lines), _DOCUMENT_LINES)]


corpora, train, test = map(Path, sys.argv[1:])
masc = corpora / "masc_tagged"
listed = (line.rsplit(maxsplit=1) for line in (masc / "categories.txt").read_text("utf-8").splitlines())
tagged = ((masc / name).read_text("utf-8", "replace") for name, genre in listed if genre in _GENRES.split())
sources = {
    "masc": [re.sub(r"_[^_\s]+(?=\s|$)", "", text) for text in tagged],
    "europarl": [file.read_text("utf-8") for file in sorted(corpora.glob("europarl_raw/english/*.en"))],
}
held_out = []
for name, texts in sources.items():
    found = [document for text in texts for document in documents(text)]
    held_out += found[::_HELD_OUT_EVERY]
    del found[::_HELD_OUT_EVERY]
    (train / f"english-{name}.txt").write_text("\n".join(found) + "\n", "utf-8")
test.write_text("\n".join(held_out) + "\n", "utf-8")
