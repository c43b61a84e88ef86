"""Each sample shows the marks that it must gain between ⟦ and ⟧. Nothing else may change."""

import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.scripted import WildBackend, scripted
from judou import Punctuator
from judou.errors import JudouError
from judou.files.lines import BOM, LineDecoder
from judou_stream.files.cutting import Rewritten, cut, letters
from judou_stream.files.rewrite import punctuate_file


def srt(*texts):
    return "".join(f"{n}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{text}\n\n" for n, text in enumerate(texts, 1))


def ass(*events):
    head = "[Script Info]\nTitle: 来了吗\n\n[V4+ Styles]\nFormat: Name, Fontname\nStyle: Default,黑体\n\n[Events]\n"
    return head + "".join(f"{event}\n" for event in events)


def said(second, text, style="Default", name=""):
    return f"Dialogue: 0,0:00:{second:02}.00,0:00:{second + 1:02}.00,{style},{name},0,0,0,,{text}"


SAMPLES = {
    "srt": srt("<i>他来了⟦。⟧我们</i>\n还没有呢⟦，⟧", "{\\an8}他说⟦：⟧", "⟦“⟧快点走⟦！”⟧"),
    "srt with odd times": (
        "1\n0:0:1 --> 0:0:2\n他来了⟦。⟧\n2\n00:00:02.5->00:00:03:250 X1:1\n我们\n\n\n"
        "3\n-00：00：04，0000 —> 00:00:01,000\n2024\n\n4\n4.5 --> 6.0\n\n年来吗⟦？⟧"
    ),
    "srt with odder times": (
        "1\n00.00.01.000 --> 00.00.02.000 [旁白]\n我\n\n2\n00:00:02, 000 - 00:00:03, 000\n们\n\n"
        "3\n00:00:03;00 --&gt; 00:00:04;12\n来⟦。⟧\n"
    ),
    "rolling after a silence": srt("你呢⟦，⟧我") + "2\n00:00:03,000 --> 00:00:09,000\n你呢⟦，⟧我\n来⟦。⟧\n",
    "table with times": (
        "[0.8,2.0]\tG01\t男,普通话\t好⟦。⟧\n[2.0,3.0]\tG02\t女,普通话\t[*]\n[3.0,4.0]\tG01\t男,普通话\t来⟦。⟧\n"
    ),
    "srt with no numbers": "00:00:01,000 --> 00:00:02,000\n我们\n\n00:00:02,000 --> 00:00:03,000\n来了⟦。⟧\n",
    "srt with doubled line ends": srt("我们", "来了⟦。⟧").replace("\n", "\n\n"),
    "srt with an empty cue": "1\n00:00:01,000 --> 00:00:02,000\n\n2\n00:00:02,000 --> 00:00:03,000\n来了⟦。⟧\n",
    "given punctuation stays in its row": srt("他问“", "几点”", "……我们\n'cause 来了</i>？", "  <b>好吗⟦？⟧ </b> "),
    "webvtt": (
        "WEBVTT - 来了\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n开场了\n00:01.000 --> 00:02.000 align:start\n"
        "<v 甲>你好 A &amp; B⟦。⟧\n\nNOTE 这里了\n不是字幕\n\n第二了\n00:02.000 --> 00:03.000\n\n"
        "<v.loud 乙>我<00:02.500>来了⟦。⟧我⟦。⟧</v><v 甲>好⟦。⟧</v>\n"
    ),
    "ruby": (
        "WEBVTT\n\n00:01.000 --> 00:02.000\n"
        "来<ruby>了<rt>le</rt></ruby>⟦。⟧我<ruby>了<rp>(</rp><rt>liǎo</rt>解<rt>jiě</rt></ruby>你⟦。⟧\n"
    ),
    "bilingual": srt("我们\nokay we", "okay start\n来了⟦。⟧", "你呢⟦，⟧\nあなたは了", "好吗⟦？⟧\nOK"),
    "a latin word is no translation": srt("我们用\niPhone", "来了⟦。⟧"),
    "english": srt("okay⟦,⟧ <i>we can</i>", "<b>start⟦.⟧</b> it is late⟦.⟧"),
    "rolling": srt(" \n他<c>来了⟦。⟧</c>", "他来了⟦。⟧\n ", "他来了⟦。⟧\n你呢⟦，⟧<c>我们</c>", "你呢⟦，⟧我们\n好⟦。⟧"),
    "growing": srt("你", "你呢⟦，⟧", "你呢⟦，⟧我们", "你呢⟦，⟧我们来⟦。⟧"),
    "a short answer is not a growing caption": srt("好", "好的我们来了⟦。⟧"),
    "dashes": srt("-你去⟦。⟧\n- 我去⟦。⟧", "－来吗⟦？⟧ －来⟦。⟧", ">> 今天\n-5度⟦。⟧"),
    "names in cues": srt("小和：我去⟦。⟧", "[SPEAKER_01]: 我跟\n他说：好⟦。⟧"),
    "a clause that looks like a name": srt("我想过，", "答案很简单：去⟦。⟧"),
    "sound cues": srt("<i>[来了]</i>", "（笑了）我们 [掌声]", "♪ 来了⟦。⟧ ♪", "(door opens)"),
    "ass": ass(
        said(2, "{\\blur2}好, 来了⟦。⟧{\\b1}好⟦。⟧\\N{\\fs14}okay start"),
        said(1, "我\\N们\\N{\\fs14}okay we"),
        said(1, "车站到了", style="Sign"),
        said(3, "{\\p1}m 0 0 l 9 9{\\p0}"),
        said(4, "来了").replace("Dialogue", "Comment"),
    ),
    "ass with speakers and layers": ass(
        said(1, "你去⟦。⟧", name="甲"), said(2, "我呢⟦，⟧去⟦。⟧", name="乙"), said(2, "我呢⟦，⟧去⟦。⟧", name="乙")
    ),
    "ssa": ass("Format: Marked, Start, End, Text", "Dialogue: Marked=0,0:00:01.00,0:00:02.00,来了⟦。⟧"),
    "lrc": (
        "[ti:来了]\n[offset:0]\n[00:00.00]来了 - 小和\n[00:01.00] 作词 : 小和\n[00:02.00]混音：小和\n"
        "[00:03.00][01:03.00]我们\n[00:04.00]\n[00:05.00]<00:05.00>来<00:05.50>了⟦。⟧<00:06.00>\n"
    ),
    "whisper": "[00:00.000 --> 00:03.200]  我们\n[00:03.200 --> 00:05.000]  来了⟦。⟧\n[5.00s -> 6.00s] 好⟦。⟧\n",
    "times and speakers": "[00:01 - 00:02] SPEAKER_00: 我\n[00:02 - 00:03] SPEAKER_00: 去⟦。⟧\n[00:03] 小和：好⟦。⟧\n",
    "times on lines of their own": "0:00\n我们\n0:03\n来了⟦。⟧\n\n0:00:04.000,0:00:06.000\n好⟦。⟧\n",
    "meeting export": (
        "2026年3月5日 上午 10:01|31分钟 8秒\n\n关键词:\n排期、预算\n\n文字记录:\n"
        "说话人 1 00:03\n我们⟦。⟧\n\n小和 01:00:11\n好⟦。⟧\n"
    ),
    "kaldi": "BAC001S0002W0003 他来了⟦。⟧\nutt_2\t好⟦。⟧\n19-198-0001 we go⟦.⟧\nutt_3\nutt4\n000004|好⟦。⟧\n",
    "two columns": "主持人\t好⟦。⟧\n我们明天一起来⟦。⟧\t正面\na/了.wav\tokay⟦,⟧ we go⟦.⟧\nA\t好⟦。⟧\n",
    "table": 'id\t姓名\t文本\t性别\n1\t小和\t来了⟦。⟧\t女\n2\t小和\t"好⟦。⟧"\t女\n3\t老王\t\t男\n',
    "two columns of speech": "a1\t我们明天一起来⟦。⟧\t我们明天一齐来⟦。⟧\twǒ men míng tiān yì qǐ lái\n",
    "premiere": (
        "00;00;01;05 - 00;00;04;10\n未知\n我们\n\n00;00;04;10 - 00;00;05;00\n未知\n\n"
        "00;00;05;00 - 00;00;08;02\n未知\n去⟦。⟧\n\n00;00;08;02 - 00;00;09;00\n发言者 1\n好⟦。⟧\n"
    ),
    "premiere with colons": (
        "00:00:01:05 - 00:00:04:10\nSpeaker 1\n我去⟦。⟧\n\n00:00:04:10 - 00:00:08:02\nUnknown\n好⟦。⟧\n"
    ),
    "premiere's captions": "00;00;01;05 - 00;00;04;10\n我们\n\n00;00;04;10 - 00;00;08;02\n来了⟦。⟧\n",
    "teams": (
        "0:0:0.0 --> 0:0:3.120\n小和\n我们\n0:0:3.500 --> 0:0:6.20\n小和\n去⟦。⟧\n"
        "0:0:7.0 --> 0:0:8.0\nHe, Ann (Guest)\n好⟦。⟧\n"
    ),
    "short first lines are speech": srt("好了⟦。⟧\n我们去", "老王呢⟦，⟧\n也去", "好了⟦。⟧\n出发⟦。⟧"),
    "a few cues that open alike": srt("小和⟦、⟧\n老王", "都来了⟦。⟧", "小和⟦、⟧\n老李", "也来了⟦。⟧"),
    "chat log": (
        "2026-03-05 9:30:01 客服小和\n请讲⟦。⟧\n2026-03-05 9:30:09 想吃鱼了🐟\n注意：我去⟦。⟧\n我来⟦。⟧\n\n"
        "2026/3/5 9:31:00 我\n[图片]\n"
    ),
    "qq": (
        "消息记录（此消息记录为文本格式）\n\n====\n消息分组:同事\n====\n消息对象:小和\n====\n\n"
        "2026-03-05 9:30:01 【潜水】小和！(123456)\n\n\n2026-03-05 9:30:09 老王<wang@example.com>\n好⟦。⟧\n"
    ),
    "a latin name first": "2026-03-05 09:30:01 Ann\n好⟦。⟧\n2026-03-05 09:30:09 小和(123456)\n来⟦。⟧\n",
    "short speech that goes on below": "00:20 记得带伞⟦。⟧\n外面下雨⟦。⟧\n",
    "two cues that open alike": srt("明白\n出发了⟦。⟧", "我们几点到呢⟦，⟧\n八点了⟦。⟧", "明白\n上车⟦。⟧"),
    "names after times": "00:20 小和\n我去⟦。⟧\n\n00:00:25 Ann He\n\n好⟦。⟧\n",
    "speech after times": "00:20 高铁⟦。⟧\n\n00:22 好的⟦。⟧\n我去⟦。⟧\n00:24 高铁⟦。⟧\n小和：好⟦。⟧\n00:25 散会⟦。⟧\n",
    "speech after dates": "2026-03-05 09:30:01 同意⟦。⟧\n2026-03-05 09:30:09 散会⟦。⟧\n00:20 小和\n好⟦。⟧\n",
    "zoom": (
        "10:01:02 From  小和  to  Everyone:\n\t我去⟦。⟧\n10:01:05  Ann He 对 所有人:\n\t好⟦。⟧\n"
        "2026-03-05 10:01:09 從 小和 對 老王(私訊):\n\t来⟦。⟧\n10:02:00\t From 小和 to 老王(Direct Message) : 好⟦。⟧\n"
    ),
    "markdown tables": (
        "| 时间 | 谁 | 说了什么 |\n|---|:-:|---|\n| 00:01 | 小和 | 他来了⟦。⟧我去⟦。⟧ |\n"
        "| 00:05 | 小和 | 甲\\|乙⟦。⟧ |\n\n"
        "好⟦。⟧\n\n|问题|谁|几点|\n| --- | --- | --- |\n|我们明天来吗⟦？⟧|小和|3|\n"
    ),
    "a quoted cell of two lines": 'id\t内容\n1\t"来吗⟦？⟧\n\n我去⟦。⟧"\n2\t"他来了⟦。⟧""好""我去⟦。⟧"\n',
    "quoted cells among others": (
        '文本\t谁\t备注\n"我们明天一起去⟦。⟧\n好⟦。⟧"\t小和\t"甲\n乙"\n我们后天再去⟦。⟧\t老王\t\n'
    ),
    "a quote that is never closed": 'a1\t小和\t"我去⟦。⟧\na2\t小和\t他去⟦。⟧\n',
    "ids in chinese": "晨会_001 我去⟦。⟧\n晨会.wav 好⟦。⟧\nD:\\我的录音\\晨会.wav|好⟦。⟧\n我发的是晨会.wav 来⟦。⟧\n",
    "columns between bars": (
        "out/晨会.wav_000_160.wav|opt|ZH|他来了⟦。⟧我去⟦。⟧\nD:\\新 录音\\来了 1.wav|小和|ZH|好⟦。⟧\n"
        "LJ001-0001|我们明天一起来⟦。⟧|我们明天一齐来⟦。⟧\n"
    ),
    "bars in speech": "我买A4|他去|都去⟦。⟧\n",
    "plain": "12\n\n  他来了⟦。⟧\n[音乐]\n# 来了\n- 好⟦。⟧\n从 a --> b⟦。⟧\n会议改到 10:30⟦。⟧\n",
}
LABELS = [
    *[
        "小和：",
        "小和: ",
        "说话人1 ",
        "发言人2：",
        "Speaker A: ",
        "SPEAKER_00: ",
        "A：",
        "【小和】",
        "[小和] ",
        "Mary Ann: ",
    ],
    *[
        "小和(00:00:05): ",
        "小和（产品） 00:05：",
        "**小和** (00:05): ",
        "说话人 1 00:00:05",
        "00:00:05 小和：",
        "00:05 ",
    ],
    *[
        "[00:05] 小和：",
        "(1:05) ",
        "[spk0] ",
        "2026-03-05 10:00:00 小和：",
        "00:01.000 --> 00:02.000 ",
        "1. ",
        "utt7 ",
        "7 ",
        "a1,0.5,2.0,",
    ],
]
HEADINGS = [
    *["说话人 1 00:03", "发言人1   00:00", "小和 00:03", "Mary Ann  0:03", "@小和 00:00:03", "小和(00:03):", "小和："],
    *["Speaker 2", "产品部-小和 00:01:03", "小和 2026-03-05 10:00:00", "小和(Ann He) 00:03"],
]


def bare(sample):
    return re.sub("⟦.*?⟧", "", sample)


def marked(sample):
    return re.sub("[⟦⟧]", "", sample)


def batches(data, size):
    decoder = LineDecoder()
    for chunk in [*(data[start : start + size] for start in range(0, len(data), size)), b""]:
        yield decoder.feed(chunk)


def punctuated(text, size=10**6, punctuator=None, name="in.txt"):
    data = text.encode() if isinstance(text, str) else text
    return "".join(punctuate_file(punctuator or scripted(), name, batches(data, size)))


@pytest.mark.parametrize("name", SAMPLES)
def test_only_the_speech_gains_marks(name):
    assert punctuated(bare(SAMPLES[name])) == marked(SAMPLES[name])


@pytest.mark.parametrize("name", SAMPLES)
def test_line_ends_and_the_bom_are_kept_even_byte_by_byte(name):
    sample = BOM + SAMPLES[name].replace("\n", "\r\n")
    assert punctuated(bare(sample), size=1) == marked(sample)


@pytest.mark.parametrize("name", SAMPLES)
def test_clauses_give_the_same_file_as_sentences(name):
    assert punctuated(bare(SAMPLES[name]), punctuator=scripted(unit="clause")) == marked(SAMPLES[name])


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("seed", range(3))
def test_any_model_keeps_every_line_and_its_characters(name, seed):
    text = bare(SAMPLES[name])
    done = punctuated(text, punctuator=Punctuator(backend=WildBackend(seed)))
    for before, after in zip(text.split("\n"), done.split("\n"), strict=True):
        assert letters(before) == letters(after)
        assert after == before or any(map(str.isalpha, before)) or before == "2024"


@pytest.mark.parametrize("label", LABELS)
def test_a_label_is_not_touched_or_read(label):
    done = punctuated(f"{label}你好\n", punctuator=Punctuator(backend=WildBackend(1)))
    assert done == label + Punctuator(backend=WildBackend(1)).punctuate("你好") + "\n"


@pytest.mark.parametrize("heading", HEADINGS)
def test_a_line_that_names_a_speaker_is_not_touched(heading):
    assert punctuated(f"{heading}\n你好\n") == f"{heading}\n你好。\n"


def test_redone_marks_are_not_doubled_across_tags():
    done = punctuated(srt("<i>他来了</i>，我们。", "好"), punctuator=scripted(existing_marks="redo"))
    assert done == srt("<i>他来了。</i>我们", "好。")


def test_a_plain_line_is_answered_before_the_next_is_read():
    source = batches("他来了\nutt_1 好吗\n".encode(), 10)
    assert next(punctuate_file(scripted(), "in", source)) == "他来了。\n"
    assert list(source)


def test_what_may_be_a_name_waits_only_for_the_next_line():
    decoder = LineDecoder()
    source = (decoder.feed(f"{text}\n".encode()) for text in ["00:20 高铁", "00:25 他来了", "好"])
    answers = filter(None, punctuate_file(scripted(), "in", source))
    assert next(answers) == "00:20 高铁。\n00:25 他来了。\n"
    assert list(source)


def test_a_csv_file_with_bars_between_its_columns_is_read():
    assert punctuated("a_1|小和|我去\n", name="metadata.csv") == "a_1|小和|我去。\n"


@pytest.mark.parametrize("seed", range(10))
def test_any_model_leaves_a_spreadsheet_its_cells(seed):
    text = '1\t"他说""不去""就走\n我说""好"""\t甲\n2\t"""行""吧"\t甲\n'
    done = punctuated(text, punctuator=Punctuator(backend=WildBackend(seed)))
    rows = list(csv.reader(io.StringIO(done), delimiter="\t", strict=True))
    assert [(number, cell.count('"'), name) for number, cell, name in rows] == [("1", 4, "甲"), ("2", 2, "甲")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"text": "你好"}\n', "JSON"),
        ('\n[\n  {"text": "你好"}\n]', "JSON"),
        ('["你好", "再见"]', "JSON"),
        ('<?xml version="1.0"?>\n<tt>你好</tt>', "XML"),
        ("<SAMI>\n<P>你好", "XML"),
        ("{\\rtf1 hello}", "RTF"),
        ("{0}{25}你好", "convert it to SRT"),
        ("id,text\n1,你好", "CSV"),
        (b"PK\x03\x04\x14\x00\n", "line 1"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "line 1"),
        ("1\n00:00:0x,000 --> 00:00:02,000\n你好\n", "line 2: the cue's times"),
        (srt("你好") + "2\n00:00:02,000 -->\n再见\n", "line 6: the cue's times"),
        (srt("你好") + "2\n再见\n", "line 5: the cue has no times"),
        (srt("你好").encode() + b"\xff\n", "line 5: the line is not utf-8"),
        (ass("Dialogue: 0,0:00:01.00,你好"), "line 9: the dialogue has 3 fields"),
    ],
)
def test_a_file_that_marks_would_break_is_refused_before_any_output(content, cause):
    data, written = content.encode() if isinstance(content, str) else content, []
    with pytest.raises(JudouError, match=f"talk.txt cannot be punctuated: .*{cause}"):
        written += punctuate_file(scripted(), "talk.txt", batches(data, 3))
    assert not "".join(written).strip()


@pytest.mark.parametrize(
    ("parts", "written", "pieces"),
    [
        (["涨了百分之八点五", "我们"], "涨了8.5%，我们。", ["涨了8.5%，", "我们。"]),
        (["涨了百分之", "八点五吧"], "涨了8.5%吧。", ["涨了8.5%", "吧。"]),
        (["你好", "呃", "呃我们"], "你好，我们。", ["你好，", "", "我们。"]),
        (["呃", "看 k p i", "吧"], "看 KPI 吧。", ["", "看 KPI ", "吧。"]),
    ],
)
def test_rewritten_words_stay_in_their_parts(parts, written, pieces):
    assert cut(parts, [Rewritten("".join(parts), written)]) == pieces


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("价格是呃|三百五十块。", "价格是|350块。"),
        ("定的k p i，|百分之八十完成了。", "定的KPI，|80%完成了。"),
        ("上个月三十，|四十是目标。", "上个月30，|40是目标。"),
        ("收入是三千|五百万元。", "收入是3500万|元。"),
        ("涨了百分之五|万科跌了。", "涨了5%|万科跌了。"),
    ],
)
def test_two_rewrites_in_a_row_stay_apart_and_an_amount_stays_whole(said, written):
    parts = [letters(part) for part in said.split("|")]
    assert cut(parts, [Rewritten(said.replace("|", ""), written.replace("|", ""))]) == written.split("|")


def test_the_numbers_of_an_outline_stay_as_they_are():
    done = punctuated("十、他来了\n（十二）涨二十\n四、五百块\n", punctuator=scripted(numbers="digits"))
    assert done == "十、他来了。\n（十二）涨20。\n四、五百块。\n"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.text("我来了吗a1 .，“”'", max_size=6).map(lambda text: f"<i>好{text}</i>好"), min_size=1, max_size=4)
)
def test_no_character_moves_to_another_cue(texts):
    texts = [f"{number}号{text}" for number, text in enumerate(texts)]
    done = punctuated(srt(*texts)).split("\n")[2::4]
    for before, after in zip(texts, done, strict=True):
        characters = iter(after)
        assert all(character in characters for character in before if character not in " ，.")


@pytest.mark.parametrize("unit", ["sentence", "clause"])
def test_stages_rewrite_the_speech_and_nothing_else(unit):
    options = {"numbers": "digits", "fillers": "drop", "protected_phrases": ["KPI"], "respell_phrases": True}
    text = srt("呃\n我我我们涨百分之", "八点五<i>了</i>", "[百分之十] 看 k p i", "[百分之十] 看 k p i\n好")
    done = punctuated(text, punctuator=scripted(unit=unit, **options))
    assert done.replace(" KPI", "KPI") == srt("我们涨8.5%", "<i>了。</i>", "[百分之十] 看KPI", "[百分之十] 看KPI\n好。")
