"""The gate and the reviewer: when steps are taken, and who decides."""

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.scripted import ChanceBackend, ChanceReviewer, ScriptedBackend, WildBackend, gated, texts
from harness.speech import spoken
from judou import Draft, Punctuator, Segment, Sentence
from judou.engine.state import SessionState


def feed_slowly(session, text):
    """Each sentence, with the number of tokens that had been heard when it was published."""
    return [(sentence.text, n) for n, token in enumerate(text, 1) for sentence in session.feed(token, now_ms=0)]


def test_the_network_runs_only_where_the_gate_suspects_an_end():
    backend = gated(ScriptedBackend(), "了")
    session = Punctuator(backend=backend).session()
    feed_slowly(session, "我")
    backend.steps.clear()
    assert feed_slowly(session, "们今天下午都来了大家") == [("我们今天下午都来了。", 10)]
    assert len(backend.steps) == 1


def test_an_end_that_the_gate_misses_is_late_but_not_lost():
    session = Punctuator(backend=gated(ScriptedBackend(), "")).session()
    assert [text for text, _ in feed_slowly(session, "他来了" + "大家" * 15)] == ["他来了。"]


def test_a_long_segment_is_run_without_asking_the_gate():
    session = Punctuator(backend=gated(ScriptedBackend(), "")).session()
    assert session.feed("我们") + session.feed("到了" + "大家" * 4) == []
    assert texts(session.feed("都来了" + "大家" * 4)) == ["我们到了。", "大家大家大家大家都来了。"]


def test_the_inputs_own_marks_and_pauses_are_suspect_too():
    session = Punctuator(backend=gated(ScriptedBackend(), "")).session()
    assert texts(session.feed("我们") + session.feed("到家。大家好")) == ["我们到家。"]
    assert session.feed("来了", start_ms=0, end_ms=400) == []
    assert texts(session.feed("我们", start_ms=900, end_ms=1300)) == ["大家好来了。"]


def reviewed(**options):
    reviewer = ChanceReviewer({"了": {"，": 0.999}, "吧": {"。": 0.999}, "okay": {"。": 0.999}})
    backend = ChanceBackend({"了": {"。": 0.6}, "吧": {"。": 0.3, "，": 0.6}})
    return Punctuator(backend=backend, reviewer=reviewer, **options), reviewer


def test_the_reviewer_decides_the_marks_and_is_asked_only_near_a_suspected_end():
    punctuator, reviewer = reviewed()
    session = punctuator.session()
    assert feed_slowly(session, "我们今天下午都") == [] and not reviewer.calls
    assert [text for text, _ in feed_slowly(session, "来了你也来吧" + "大家" * 4)] == ["我们今天下午都来了，你也来吧。"]
    assert len(reviewer.calls) <= 2


def test_a_close_call_is_a_stop_between_english_words_and_a_comma_elsewhere():
    punctuator = Punctuator(backend=ChanceBackend({"fine": {"。": 0.45, "，": 0.5}}))
    assert punctuator.punctuate_many(["all fine Tom is here", "一切都fine我们走"]) == [
        "all fine. Tom is here.",
        "一切都fine，我们走。",
    ]


def test_every_way_of_closing_is_reviewed():
    punctuator, _ = reviewed()
    assert punctuator.punctuate("他来了我们") == "他来了，我们。"
    session = punctuator.session()
    outputs = session.feed("他来了我", speaker="A", now_ms=0) + session.feed("他来了你", speaker="B", now_ms=0)
    outputs += session.tick(30_000) + session.feed("他来了谁", flush=True)
    assert texts(outputs) == ["他来了，我。", "他来了，你。", "他来了，谁。"]


def test_reviews_are_batched_across_sessions():
    punctuator, reviewer = reviewed()
    punctuator.punctuate_many(["他来了我们"] * 5)
    assert [len(windows) for windows in reviewer.calls] == [5]


def test_english_is_left_to_the_dablstm():
    assert reviewed()[0].punctuate("他说okay we go") == "他说okay we go。"


def test_stops_that_are_passed_over_are_owed_and_so_is_length():
    def first_sentence_clauses(clause, stop):
        punctuator = Punctuator(backend=ChanceBackend({"好": {"，": 0.98 - stop, "。": stop}}))
        return punctuator.punctuate(clause * 30).split("。")[0].count("好")

    assert first_sentence_clauses("天气很好", 0.4) == 7
    assert first_sentence_clauses("天气很好", 0.48) == 3
    assert first_sentence_clauses("今天下午这边的天气真的很好", 0.4) == 4


def test_clauses_are_published_at_every_mark():
    session = Punctuator(backend=ScriptedBackend(), unit="clause").session()
    outputs = session.feed("你呢我") + session.feed("们来了他") + session.feed("们") + session.end()
    assert [(s.seq, s.text, s.reason) for s in outputs] == [
        (0, "你呢，", "clause"),
        (1, "我们来了。", "model"),
        (2, "他们。", "end"),
    ]


def test_a_draft_has_its_stable_part_its_speaker_its_times_and_the_chance_that_it_is_complete():
    backend = ChanceBackend({"呢": {"，": 0.9}, "好": {"。": 0.9}})
    session = Punctuator(backend=backend, drafts=True, draft_interval_ms=0, lookahead_tokens=2).session()
    (first,) = session.feed("你呢我们", speaker="A", start_ms=100, end_ms=900)
    (second,) = session.feed("很好", final=False, start_ms=900, end_ms=1300)
    assert first == Draft("", 0, 0, "你呢，我们", stable=3, complete=0, start_ms=100, end_ms=900, speaker="A")
    assert (second.text, second.stable, second.end_ms) == ("你呢，我们很好", 3, 1300) and second.complete > 0.8


events = st.lists(
    st.tuples(
        st.lists(st.sampled_from([*"我们你好了吗呃三十", "App", " ", "，"]), max_size=8).map("".join),
        st.fixed_dictionaries({}, optional={"final": st.booleans(), "continues": st.booleans()}),
        st.sampled_from([0, 0, 0, 1500]),
        st.sampled_from([None, None, None, 0, 1, 2]),  # a restart, on this model
    ),
    min_size=6,
    max_size=30,
)


@settings(max_examples=150)
@given(events, st.sampled_from(["sentence", "clause"]), st.integers(3, 8))
def test_nothing_is_lost_and_stable_text_holds_as_a_session_moves_between_models(events, unit, lookahead):
    options = {"unit": unit, "lookahead_tokens": lookahead, "drafts": True, "draft_interval_ms": 0}
    chances = {"好": {"，": 0.5, "。": 0.3}, "了": {"。": 0.5}, "App": {"，": 0.8}, "们": {"，": 0.9}}
    models = [
        Punctuator(backend=gated(ChanceBackend(chances), "了"), **options),
        Punctuator(backend=WildBackend(0), **options),
        Punctuator(backend=gated(WildBackend(0), "了好"), reviewer=ChanceReviewer(chances), **options),
    ]
    engine, now, outputs = models[0].engine(), 0, []
    for text, fields, wait_ms, model in events:
        outputs += engine.feed([Segment(session_id="s", text=text, **fields)], now)
        outputs += engine.feed([], now := now + wait_ms)
        if model is not None:
            stored = msgspec.msgpack.encode(engine.table.sessions["s"].state)
            engine = models[model].engine()
            engine.table.restore("s", msgspec.msgpack.decode(stored, type=SessionState), now)
    outputs += engine.feed([Segment(session_id="s", text="")], now) + engine.end(now)
    sentences = texts(output for output in outputs if isinstance(output, Sentence))
    assert spoken("".join(sentences)) == spoken("".join(text for text, f, _, _ in events if f.get("final", True)))
    for draft in (output for output in outputs if isinstance(output, Draft) and output.stable):
        assert sentences[draft.seq].startswith(draft.text[: draft.stable])
