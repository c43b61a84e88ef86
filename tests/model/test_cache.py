"""The streaming cache, on the shipped model."""

import msgspec
import numpy as np
import pytest
import torch

from harness.scripted import scripted, texts
from harness.speech import cut, interleave, paragraph, spoken
from judou import Punctuator, Segment
from judou.engine.state import SessionState
from judou.model.backends import open_backend
from judou.model.folder import open_folder
from judou.model.network import Cache, Dablstm
from judou.model.shape import CONTEXT, Shape
from judou.model.vocabulary import HISTORY
from judou.options import Options


@pytest.fixture(scope="module")
def folder():
    return open_folder()


def ids_of(folder, seeds, length):
    return np.array([[0] * HISTORY + folder.vocabulary.ids(spoken(paragraph(seed, 40))[:length]) for seed in seeds])


def logits(backend, ids, rows=slice(None)):
    """Stream in steps of 3, with 4 tokens of look-ahead, for more than two laps of the ring."""
    slots = np.arange(1, len(ids) + 1)[rows]
    for slot in slots:
        backend.clear(slot)
    starts = range(0, ids.shape[1] - HISTORY - 7, 3)
    return np.concatenate([backend.step(ids[rows, start : start + HISTORY + 7], slots, 3)[:3] for start in starts])


def test_with_no_view_of_the_future_cached_steps_equal_one_pass():
    torch.manual_seed(0)
    network = Dablstm(Shape(blocks=2, width=16, heads=2, head_width=8, token_width=8, ngram_width=4)).requires_grad_(
        False
    )
    for block in network.blocks:
        for parameter in block.back.parameters():
            parameter.zero_()
    network.slopes[1] = 100
    tokens, ngrams = torch.randn(12, 3, 8), torch.zeros(12, 3, 8)
    first = network(tokens[:9], ngrams[:9], settle=5)
    cache = Cache(first.state, tuple(first.memory[:, :, :5]), torch.arange(5.0, 0, -1).expand(3, 5))
    torch.testing.assert_close(network(tokens[5:], ngrams[5:], cache).logits, network(tokens, ngrams).logits[5:])


def test_the_ring_holds_the_last_hundred_tokens_with_their_ages(folder):
    backend, ids = open_backend(folder, Options(device="cpu")), ids_of(folder, [1], 340)
    network_memory = []
    run = backend._run
    backend._run = lambda *inputs: network_memory.append((inputs, step := run(*inputs))) or step
    logits(backend, ids)
    settled = np.concatenate([step[2][0, 0, :3] for _, step in network_memory[:-1]])
    *_, age, memory = network_memory[-1][0]
    assert sorted(age[0]) == list(range(1, CONTEXT + 1))
    np.testing.assert_array_equal(memory[0][0], settled[-age[0].astype(int)])


def test_int8_is_close_to_fp32(folder):
    ids = ids_of(folder, range(4), 240)
    fast, exact = (logits(open_backend(folder, Options(device="cpu", precision=p)), ids) for p in ("fast", "fp32"))
    assert np.abs(fast - exact).mean() < 0.1
    assert (fast[..., :8].argmax(-1) == exact[..., :8].argmax(-1)).mean() > 0.99


def test_a_sessions_logits_are_the_same_bits_in_any_company(folder):
    backend, ids = open_backend(folder, Options(device="cpu")), ids_of(folder, range(13), 130)
    np.testing.assert_array_equal(logits(backend, ids, slice(5, 6))[:, 0], logits(backend, ids)[:, 5])


def streams(count):
    return [[Segment(session_id=str(n), text=t) for t in cut(spoken(paragraph(n, 3)), n)] for n in range(count)]


def by_session(outputs, count):
    return [[(o.text, o.confidence) for o in outputs if o.session_id == str(n)] for n in range(count)]


def test_five_hundred_interleaved_sessions_are_each_as_they_are_alone(punctuator):
    engine = punctuator.engine()
    together = by_session(engine.feed(interleave(streams(500), 0), 0) + engine.end(), 500)
    for n, segments in list(enumerate(streams(500)))[::5]:
        alone = [output for segment in segments for output in engine.feed([segment], 0)] + engine.end()
        assert together[n] == [(output.text, output.confidence) for output in alone]


def test_evicted_caches_are_rebuilt(punctuator):
    results = []
    for engine in (punctuator.engine(), Punctuator(device="cpu", cache_mb=1).engine()):
        segments = interleave(streams(400), 0)
        outputs = [output for n in range(0, len(segments), 100) for output in engine.feed(segments[n : n + 100], 0)]
        results.append(["".join(text for text, _ in own) for own in by_session(outputs + engine.end(), 400)])
    roomy, cramped = results
    assert list(map(spoken, roomy)) == list(map(spoken, cramped))
    assert sum(map(str.__eq__, roomy, cramped, strict=True)) > 380


def test_settled_tokens_are_not_run_again():
    punctuator = scripted(lookahead_tokens=4)
    session = punctuator.session()
    for _ in range(100):
        session.feed("他来了")
    assert set(punctuator.stepper._backend.steps[2:]) == {(1, 3 + 4, 3)}


def test_a_restored_session_rebuilds_its_cache_in_one_pass():
    punctuator = scripted(lookahead_tokens=4)
    old, new = punctuator.engine(), punctuator.engine()
    old.feed([Segment(session_id="s", text="他来了" * 70 + "我们")])
    stored = msgspec.msgpack.encode(old.table.sessions["s"].state)
    new.table.restore("s", msgspec.msgpack.decode(stored, type=SessionState), 0)
    punctuator.stepper._backend.steps.clear()
    assert texts(new.feed([Segment(session_id="s", text="也来吗", end=True)])) == ["我们也来吗？"]
    assert punctuator.stepper._backend.steps == [(1, CONTEXT + 4, CONTEXT), (1, 3 + 4, 0)]


def test_a_dropped_session_gives_its_slot_back():
    punctuator = scripted(lookahead_tokens=4)
    for _ in range(50):
        punctuator.session().feed("一个人在家里")
    assert len(punctuator.stepper._holders) <= 2
