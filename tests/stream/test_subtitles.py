import re
from itertools import accumulate, pairwise

import pytest

from harness.scripted import scripted
from judou.files.readers.labels import to_ms
from judou.records import Reason, Segment, Sentence, Word
from judou.text.guards import Guard
from judou_stream.subtitles.writer import SubtitleWriter


def cues(kind, line_chars, text, end_ms=3_601_000, **fields):
    punctuator = scripted(word_times=True)
    writer = SubtitleWriter(kind, line_chars, punctuator.stepper.guard)
    (sentences,) = punctuator.sentences([[Segment(text=text, start_ms=3_599_000, end_ms=end_ms, **fields)]])
    return [*writer.header(), *(line for sentence in sentences for line in writer.lines(sentence)), *writer.finish()]


def test_a_long_sentence_breaks_at_its_best_mark():
    assert cues("srt", 12, "今天上午我们呢还有你和他们大家一起开个会", 3_603_000)[:8] == [
        *["1", "00:59:59,000 --> 01:00:00,400", "今天上午我们呢，", ""],
        *["2", "01:00:00,400 --> 01:00:01,200", "还有你和、", ""],
    ]


def test_no_line_passes_the_cap_and_no_word_or_number_is_broken():
    lines = cues("srt", 6, "我们用iPhone转三千五百元给他们家的人")[2::4]
    assert "".join(lines) == "我们用iPhone转三千五百元给他们家的人。"
    assert all(len(line.encode("gbk")) <= 12 for line in lines)
    assert all(any(whole in line for line in lines) for whole in ("iPhone", "三千五百"))


def test_text_never_becomes_markup():
    assert cues("vtt", 40, "<b>好-->", speaker="a>b") == [
        *["WEBVTT", "", "1", "00:59:59.000 --> 01:00:01.000", "<v a&gt;b>&lt;b&gt;好--&gt;。", ""]
    ]
    assert not re.search("<b>|-->", cues("srt", 40, "<b>好-->")[2])


def written(spoken, line_chars=20, style="marks"):
    """The cues of sentences that are given as (text, start, end) or (text, start, end, speaker)."""
    writer = SubtitleWriter("srt", line_chars, Guard(), style)
    lines = []
    for text, start_ms, end_ms, *speaker in spoken:
        lines += writer.lines(Sentence("", 0, 0, text, Reason.MODEL, False, 1.0, start_ms, end_ms, None, *speaker))
    lines += writer.finish()
    times = [map(to_ms, timing.split(" --> ")) for timing in lines[1::4]]
    return [(text, *pair) for text, pair in zip(lines[2::4], times, strict=True)]


@pytest.mark.parametrize("line_chars", range(5, 13))
@pytest.mark.parametrize(
    "words",
    ["工厂 里 的 机器人 正在 帮助 工程师 检查 发动机 零件", "候選人 昨天 已經 確認 參加 這場 關於 環境 問題 的 辯論"],
)
def test_no_break_splits_a_word(words, line_chars):
    lines = [text for text, *_ in written([(words.replace(" ", ""), 0, 9000)], line_chars)]
    assert len(lines) > 1 and set(accumulate(map(len, lines))) <= set(accumulate(map(len, words.split())))


def test_a_short_cue_stays_on_into_silence():
    assert written([("好。", 0, 200), ("走。", 5000, 5100)]) == [("好。", 0, 700), ("走。", 5000, 5700)]


def test_a_short_cue_joins_the_next_of_the_same_speaker():
    assert written([("好。", 0, 200), ("我们走吧。", 200, 1500)]) == [("好。我们走吧。", 0, 1500)]


def test_a_short_cue_before_another_speaker_comes_early_or_keeps_them_waiting():
    assert written([("好。", 900, 1100, "甲"), ("走吧。", 1100, 3000, "乙")])[0] == ("好。", 400, 1100)
    assert written([("好。", 0, 200, "甲"), ("走吧。", 200, 3000, "乙")]) == [("好。", 0, 700), ("走吧。", 700, 3000)]


def test_quick_turns_never_overlap_or_drift_from_the_audio():
    cues = written([("对。", 300 * n, 300 * n + 300, str(n % 2)) for n in range(30)])
    assert len(cues) == 30 and all(0 <= start - 300 * n <= 1000 for n, (_, start, _) in enumerate(cues))
    assert all(start < end <= after for (_, start, end), (_, after, _) in pairwise(cues))


def test_speech_over_another_speaker_gets_time_to_be_read_and_the_cues_then_catch_up():
    spoken = [
        ("先做华东。", 0, 4000, "甲"),
        ("那边不是有代理商吗？", 4000, 4000, "乙"),
        ("上次开会就已经说过的吧。", 4000, 4000, "乙"),
    ]
    cues = written([*spoken, ("我同意。", 4100, 7000, "丙")], line_chars=12)
    assert all(end - start >= 66 * len(text) for text, start, end in cues)
    assert cues[-1][2] == 7000


def test_no_cue_stays_up_through_a_silence():
    words = [Word("下面请", 1000, 2000), Word("王经理发言", 62_000, 63_500)]
    assert cues("srt", 20, "下面请王经理发言", words=words)[1::4] == [
        "00:00:01,000 --> 00:00:02,000",
        "00:01:02,000 --> 00:01:03,500",
    ]


def test_the_broadcast_style_has_spaces_for_commas_and_full_stops():
    spoken = [("好。", 0, 100), ("涨了3.5%，他说：“真快。”", 100, 3000), ("苹果、梨，你要吗？", 3000, 6000)]
    assert [text for text, *_ in written(spoken, style="broadcast")] == [
        "好 涨了3.5% 他说：“真快”",
        "苹果、梨 你要吗？",
    ]


def test_the_broadcast_style_keeps_the_dots_that_are_spelling():
    assert written([("我们请Dr. Li讲U.S. market。", 0, 3000)], style="broadcast")[0][0] == "我们请Dr. Li讲U.S. market"


def test_speech_is_not_shown_during_a_long_sound():
    words = [Word("[音乐]", 0, 30_000), Word("大家好", 30_000, 32_000), Word("[掌声]", 32_000, 40_000)]
    lines = cues("srt", 20, "[音乐]大家好[掌声]", words=words)
    assert lines[2::4] == ["[音乐]", "大家好。", "[掌声]"] and lines[5] == "00:00:30,000 --> 00:00:32,000"
