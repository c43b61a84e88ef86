import re

import pytest

from harness.scripted import scripted, texts
from judou import Word


def words(*timed):
    return [{"text": text, "start_ms": start, "end_ms": end} for text, start, end in timed]


def spans(outputs):
    return [(output.text, output.start_ms, output.end_ms) for output in outputs]


def test_a_sentences_times_are_its_first_and_last_words():
    session = scripted().session()
    outputs = session.feed(
        "这个bug修", words=words(("这个", 100, 500), ("b", 500, 600), ("ug", 600, 900), ("修", 900, 1000))
    )
    outputs += session.feed("了涨12%", words=words(("了", 1000, 1200), ("涨", 2000, 2200), ("12%", 2200, 2900)))
    first, second = outputs + session.end()
    assert spans([first, second]) == [("这个bug修了。", 100, 1200), ("涨12%。", 2000, 2900)]
    assert first.words == [Word("这个", 100, 500), Word("bug", 500, 900), Word("修", 900, 1000), Word("了", 1000, 1200)]
    assert second.words == [Word("涨", 2000, 2200), Word("12%", 2200, 2900)]


def test_without_words_times_are_shared_out_within_the_segment():
    session = scripted().session()
    outputs = session.feed("他来了我们", start_ms=1000, end_ms=2000) + session.end()
    assert spans(outputs) == [("他来了。", 1000, 1600), ("我们。", 1600, 2000)]
    assert outputs[0].words is None


def test_words_that_disagree_with_the_text_give_way_to_the_segments_times():
    session = scripted().session()
    session.feed("涨7.5%", start_ms=100, end_ms=2000, words=words(("涨", 300, 400), ("百分之七点五", 400, 1500)))
    assert spans(session.end()) == [("涨7.5%。", 100, 2000)]


def test_a_continued_word_spans_both_segments():
    session = scripted().session()
    session.feed("用iPh", words=words(("用", 0, 200), ("iPh", 200, 400)))
    session.feed("one", continues=True, words=words(("one", 400, 700)))
    assert session.end()[0].words == [Word("用", 0, 200), Word("iPhone", 200, 700)]


def test_times_never_run_backwards():
    session = scripted().session()
    outputs = session.feed("他来了", start_ms=5000, end_ms=6000) + session.feed("我们", start_ms=5500, end_ms=5200)
    assert spans(outputs + session.end()) == [("他来了。", 5000, 6000), ("我们。", 6000, 6000)]


@pytest.mark.parametrize(("start_ms", "expected_ms"), [(500, 103_500), (102_000, 103_000), (110_000, 110_000)])
def test_times_go_on_after_a_producer_restarts_with_or_without_its_clock(start_ms, expected_ms):
    session = scripted().session()
    outputs = session.feed("他来了", seq=50, start_ms=100_000, end_ms=103_000) + session.feed("好", seq=0, final=False)
    outputs += session.feed("好了", seq=1, start_ms=start_ms, end_ms=start_ms + 2000)
    outputs += session.feed("来了", seq=2, start_ms=start_ms + 3000, end_ms=start_ms + 6000) + session.end()
    assert outputs[1].start_ms == expected_ms and outputs[2].end_ms - outputs[2].start_ms == 3000


def with_pause(punctuator, before, after, pause_ms):
    session, outputs = punctuator.session(), []
    for text, start in ((before, 0), (after, 200 * len(before) + pause_ms)):
        outputs += session.feed(
            text, words=words(*((c, start + 200 * n, start + 200 * (n + 1)) for n, c in enumerate(text)))
        )
    return "".join(texts(outputs + session.end()))


def test_a_pause_moves_the_mark(punctuator):
    assert re.search("好[，。！]吃", with_pause(punctuator, "你说好", "吃就多买点", 1500))
    assert re.search("好吃[，。！]", with_pause(punctuator, "你说好吃", "就多买点", 1500))


@pytest.mark.parametrize("pause_ms", [300, 900, 1500])
def test_a_hesitation_inside_a_phrase_forces_no_mark(punctuator, pause_ms):
    assert "的钥匙" in with_pause(punctuator, "请帮我拿一下桌子上的", "钥匙", pause_ms)


def test_a_sign_keeps_its_own_word_and_time():
    said = words(("up", 0, 200), ("$20", 300, 600), ("or", 700, 800), ("5", 900, 1000), ("%", 1100, 1400))
    session = scripted().session()
    (sentence,) = session.feed("up $20 or 5%", words=said) + session.end()
    assert sentence.words == [Word(**word) for word in said] and sentence.end_ms == 1400


@pytest.mark.parametrize("existing_marks", ["keep", "redo"])
@pytest.mark.parametrize("cut", [2, 4])
def test_an_emoji_after_a_mark_moves_no_words_time_wherever_the_text_is_cut(existing_marks, cut):
    session, text = scripted(existing_marks=existing_marks).session(), "好。😀去吧"
    timed = [Word(character, 100 * n, 100 * n + 100) for n, character in enumerate(text)]
    session.feed(text[:cut], words=timed[:cut])
    session.feed(text[cut:], words=timed[cut:], continues=True)
    assert session.end()[-1].words[-2:] == timed[-2:]
