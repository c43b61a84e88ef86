"""sherpa-onnx seldom says that a result is final, so its adapter has to tell a revision from the next utterance."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.recognisers import run, sherpa, timeline
from harness.scripted import scripted, texts
from judou_stream import RecogniserSession
from judou_stream.intake.recognisers.cutting import letters


def unfinished(text, **more):
    """As sherpa-onnx's Python API and command line report it."""
    stamps = {"tokens": [*text], "timestamps": [0.2 * n for n in range(len(text))]}
    return {"text": text, **stamps, "segment": 0, "start_time": 0.0, "is_final": False, **more}


def test_sherpas_utterance_is_final_once_the_next_begins():
    messages = [
        unfinished("门"),
        unfinished("门锁了"),
        unfinished("", start_time=2.0),
        unfinished("钥时", segment=1, start_time=3.0),
        unfinished("钥匙丢了", segment=1, start_time=3.0),
    ]
    assert timeline(run("sherpa-onnx", messages)) == [("门锁了。", 0, 700), ("钥匙丢了。", 3000, 3900)]
    bare = [{"text": message["text"], "segment": message["segment"]} for message in messages if message["text"]]
    assert texts(run("sherpa-onnx", bare)) == ["门锁了。", "钥匙丢了。"]


def test_sherpas_files_follow_one_another_but_a_revision_replaces():
    said = ["前", "钱面", "钱面堵", "前面堵车了", "前面那条路通了", "好了"]
    assert timeline(run("sherpa-onnx", map(unfinished, said))) == [
        ("前面堵车了。", 0, 1100),
        ("前面那条路通了。", 1500, 3000),
        ("好了。", 3400, 3900),
    ]


def test_sherpas_pieces_keep_their_times_which_may_be_a_string():
    tokens = ["▁MON", "day", "<0xE9>", "<0x91>", "<0xAB>", "ca@@", "fe"]
    message = sherpa([], is_final=True) | {
        "text": "MONday鑫cafe",
        "tokens": tokens,
        "timestamps": "[1,1.2,5,5,5,9,9.2]",
    }
    (sentence,) = run("sherpa-onnx", [message])
    assert [(word.text, word.start_ms) for word in sentence.words] == [("MONday", 1000), ("鑫", 5000), ("cafe", 9000)]


@pytest.mark.parametrize(
    "results",
    [
        [unfinished("们锁"), unfinished("门锁123了")],
        [unfinished("门锁一百"), unfinished("门锁一百二十三了") | {"text": "门锁123了"}],
        [unfinished(text, timestamps=[]) for text in ("门锁一百", "门锁120", "门锁123了")],
    ],
)
def test_a_revised_partial_is_published_once(results):
    assert texts(run("sherpa-onnx", results)) == ["门锁123了。"]


@pytest.mark.parametrize("stamps", [{}, {"timestamps": []}])
@pytest.mark.parametrize("files", [["号码四八二六", "号码九一七三"], ["打开空调", "打开窗户"], ["开门", "关门"]])
def test_files_that_start_alike_are_both_kept(files, stamps):
    said = "".join(texts(run("sherpa-onnx", [unfinished(text, **stamps) for text in files])))
    assert said.replace("。", "").replace("，", "") == "".join(files)


def test_a_number_alone_may_be_spelled_anew():
    assert texts(run("sherpa-onnx", [unfinished(text, timestamps=[]) for text in ("一百", "123")])) == ["123。"]


@pytest.mark.parametrize("first", [["门锁了", ""], ["今天上午我们已经把仓库的大门锁了", "钥匙"]])
def test_the_python_servers_next_connection_loses_nothing(first):
    messages = [{"text": text, "segment": 0} for text in (*first, "钥匙丢了")]
    assert texts(run("sherpa-onnx", messages)) == [f"{first[0]}。", "钥匙丢了。"]


def test_a_clock_that_starts_anew_goes_on_from_the_last_word():
    messages = [unfinished("门锁了", is_final=True, segment=7, start_time=60), unfinished("钥匙丢了", is_final=True)]
    assert timeline(run("sherpa-onnx", messages)) == [("门锁了。", 60_000, 60_700), ("钥匙丢了。", 61_100, 62_000)]


@pytest.mark.parametrize("is_final", [True, False])
@pytest.mark.parametrize(("piece", "text"), [("BOARD", "用KEYBOARD吧。"), (" BOARD", "用KEY BOARD吧。")])
def test_a_word_that_the_limit_of_time_cut_is_rejoined(is_final, piece, text):
    messages = [
        sherpa(["用", " K", "EY"], segment=0, is_final=is_final),
        sherpa([piece], segment=1, start_time=0.8),
        sherpa([piece, "吧"], segment=1, start_time=0.8, is_final=is_final),
    ]
    assert texts(run("sherpa-onnx", messages)) == [text]


TALK = "今天上午我们把仓库里的货全都搬到城东去了下午大家开会讨论明年的计划了晚上再请新来的同事一起吃饭了明天休息"


def growing(text, step=1):
    return [unfinished(text[:stop]) for stop in range(step, len(text) + step, step)]


def heard(results):
    """What is published while the results come, and what only when the session ends."""
    session = RecogniserSession(scripted(), "sherpa-onnx")
    return [sentence for result in results for sentence in session.feed(result, now_ms=0)], session.end(0)


@pytest.mark.parametrize("step", [1, 2])
def test_a_long_utterance_is_published_as_it_grows_just_as_it_would_be_at_its_end(step):
    during, after = heard(growing(TALK, step))
    assert len(during) == 2
    assert timeline(during + after) == timeline(run("sherpa-onnx", [unfinished(TALK)]))


def test_a_recogniser_that_has_changed_a_word_is_waited_for():
    revised = TALK.replace("仓库", "车库")
    during, after = heard([unfinished("今天上无"), *growing(TALK)[3:], unfinished(revised)])
    assert not during and letters("".join(texts(after))) == revised


def test_a_number_that_is_written_anew_as_it_grows_is_never_cut():
    said = TALK + "一共花了"
    spelled = ["三", "300", "305", "350", "350块", "350块钱你看行吗"]
    during, after = heard([*growing(said), *(unfinished(said + end, timestamps=[]) for end in spelled)])
    assert len(during) == 3 and letters("".join(texts(during + after))) == said + spelled[-1]


WORDS = ["我们", "了", "吗", "今天", "三点", "半", "百分之", "二十", "点", " APP", " OK", " DON'T"]


@given(st.lists(st.tuples(st.sampled_from(WORDS), st.integers(0, 19)), min_size=20, max_size=60))
def test_no_letter_is_lost_or_repeated_wherever_utterances_end_or_are_flushed(events):
    results, text, number = [], "", 0
    for word, event in events:
        text += word
        results.append({"text": text, "segment": number})
        if event == 1:
            results.append({"flush": True})
        elif event == 2:
            text, number = "", number + 1
    published = "".join(texts(run("sherpa-onnx", results)))
    assert letters(published) == letters("".join(word for word, _ in events))


def test_quiet_never_closes_a_sentence_where_a_partial_was_cut():
    session = RecogniserSession(scripted(), "sherpa-onnx")
    sentences = [sentence for result in growing(TALK) for sentence in session.feed(result, now_ms=0)]
    assert not session.tick(60_000)
    assert texts(sentences + session.end(60_000)) == texts(run("sherpa-onnx", [unfinished(TALK)]))


@pytest.mark.parametrize("fields", [{"context_scores": [0.0]}, {"lm_probs": [-1.5]}, {"tokens": ["ƍ"] * len(TALK)}])
def test_a_beam_search_and_tokens_that_do_not_spell_the_text_are_waited_for(fields):
    during, after = heard([result | fields for result in growing(TALK)])
    assert not during and letters("".join(texts(after))) == TALK


def test_an_utterance_whose_numbers_are_in_digits_keeps_its_last_time():
    results = growing(TALK + "一共三百五十六块明天上午我们再把钱送来了")
    results = [result | {"text": result["text"].replace("三百五十六", "356")} for result in results]
    assert timeline(run("sherpa-onnx", results))[-1][2] == timeline(run("sherpa-onnx", results[-1:]))[-1][2]
