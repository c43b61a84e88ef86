"""Run benchmarks, and print their figures as rows of Markdown."""

import argparse
import importlib
from pathlib import Path

from benchmarks.common import Text

USUAL = ["against_peer", "scale", "interfaces", "worker", "accuracy"]
LONG = ["soak", "faults", "gpu", "iwslt", "other_model"]

parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
parser.add_argument("names", nargs="*", help=f"by default {', '.join(USUAL)}; also {', '.join(LONG)}")
parser.add_argument("--text", type=Path, help="a file or folder of punctuated text; by default the tests' own")
parser.add_argument(
    "--peer-realtime", type=Path, metavar="FOLDER", help="FunASR's realtime punctuator, exported to ONNX"
)
parser.add_argument("--peer-offline", type=Path, metavar="FOLDER", help="its offline one")
parser.add_argument("--model", default="", metavar="FOLDER", help="for `iwslt` and `other_model`")
parser.add_argument("--plot", type=Path, metavar="FILE", help="where `accuracy` draws F1 against look-ahead")
parser.add_argument("--seed", type=int, default=1, help="of `faults`")
arguments = parser.parse_args()
if unknown := set(arguments.names) - {*USUAL, *LONG}:
    parser.error(f"there is no benchmark {min(unknown)}")
text = Text(arguments.text)
for name in arguments.names or USUAL:
    print(f"\n## {name}\n", flush=True)
    importlib.import_module(f"benchmarks.{name}").run(text, arguments)
