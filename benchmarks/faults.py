"""The fault run, on three Kafka nodes at default settings: by default 100 faults and 1,000,000 tokens."""

import random
from argparse import Namespace
from typing import NamedTuple

from benchmarks.cluster import broker
from benchmarks.common import Text, row
from harness.deployment import Deployment
from harness.faults import BROKER_FAULTS, WORKER_FAULTS, Harness


class _Plan(NamedTuple):
    faults: dict[str, int]  # how often each happens
    tokens: int
    tokens_per_second: int
    sessions: int
    nodes: int = 3


_LONG = _Plan(
    dict.fromkeys(WORKER_FAULTS, 10) | dict.fromkeys(BROKER_FAULTS, 5) | {"kill": 20, "new_model": 5},
    tokens=1_000_000,
    tokens_per_second=1700,
    sessions=200,
)
#: Slow enough for the accurate model on an old CPU.
_SHORT = _Plan(dict.fromkeys(WORKER_FAULTS + BROKER_FAULTS, 1) | {"kill": 5}, 10_000, tokens_per_second=40, sessions=12)
_TOY = _Plan({"upstream": 1}, 500, tokens_per_second=500, sessions=5, nodes=1)


def run(text: Text, arguments: Namespace) -> None:
    plan = _SHORT if arguments.short else _LONG
    if arguments.toy:
        plan = _TOY
    faults = [fault for fault, times in plan.faults.items() for _ in range(times)]
    random.Random(arguments.seed).shuffle(faults)
    with broker(plan.nodes) as kafka, Deployment(kafka.address, kafka.folder) as deployment:
        harness = Harness(kafka, deployment, arguments.seed, flags=arguments.worker_flags)
        try:
            report = harness.run(
                faults, tokens=plan.tokens, tokens_per_second=plan.tokens_per_second, sessions=plan.sessions
            )
        except AssertionError:  # a wait ran out, and the logs are about to be deleted
            print(*(worker.output() for worker in harness.workers), sep="\n")
            raise
    for name, value in vars(report).items():
        row(name, value)
    if report.problems or report.crashes or report.tracebacks:
        raise SystemExit(1)
