"""What the input brings along. In the script, 了 takes 。, 吗 ？ and 呢 ，."""

import pytest

from harness.scripted import ChanceBackend, WildBackend, scripted, texts
from judou import Punctuator
from judou.text.render import join_sentences

BARE = "我到了你呢" * 14


def wild(text, seed):
    return Punctuator(backend=WildBackend(seed)).punctuate(text)


@pytest.mark.parametrize(
    "piece",
    [
        *[
            ".25",
            ".gitignore",
            "docs.example.org/find?q=a&n=2",
            "ftp://a.cn/b",
            "localhost:8080/a",
            "a.b+c@example.com",
        ],
        *[
            "./run.sh",
            "../a/b.txt",
            "~/.ssh/config",
            r"C:\Users\me",
            "std::map",
            "f(x)",
            "rows[0]",
            "a!=b",
            ":)",
            "'tis",
        ],
        *["3小时20分", "2031年5月6日", "1米82", "三块五毛", "20多公里", "8 kg", "seven p m", "twenty five percent"],
        *[
            "139 0000 1111",
            "c p u",
            "SF 1234 5678",
            "三w点a点com",
            "li艾特qq点com",
            "こんにちは",
            "お願いします",
            "반갑습니다 여러분",
            "《你好再见你好》",
            "《你好！再见》",
        ],
    ],
)
def test_these_come_through_whole_wherever_the_network_puts_marks(piece):
    for seed in range(8):
        assert piece in wild(f"先看{piece}再看", seed)
        assert piece in wild(piece, seed)


@pytest.mark.parametrize(
    "text",
    [
        *["要带的东西如下：", "……后来呢……", "——到了；", "’Tis late.", "我到了你呢还好吗。", "看红楼梦。"],
        *["1. 到了。2.走吗？", "OK. 我到了。", "Dr. Wu said okay start. Really?Yes.", "获“甲了奖”“乙了奖”。"],
    ],
)
def test_punctuated_text_comes_back_as_it_is(text):
    assert scripted().punctuate(text) == text


def test_an_aside_follows_its_word_and_an_items_number_leads_its_text():
    assert scripted().punctuate("到了（真的）") == "到了（真的）。"
    assert all("(1)开" in wild("(1)开门", seed) for seed in range(8))


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ask Dr. Wu.", "She knows."],
        ["We met at 5 p.m., then left."],
        ["It is No. 1 here.", "No.", "we think not."],
        ["Acme Inc. is big.", "Ask Acme Inc.", "They know."],
        ["1. 打开设置。", "2. 点击账户。"],
        ["好的，谢谢。😊", "下次见！👍🏽🎉"],
        ["步骤如下。", "✅打开设置。", "✅ 点击保存。"],
        ["The answer is 3.", "下一题。"],
        ["涨了5%！😀", "“太好了！”😀", "有苹果、🍌。"],
        ["Thanks. 😊", "See you."],
    ],
)
def test_given_sentences_are_parted_neither_at_an_abbreviation_or_an_items_number_nor_before_an_emoji(sentences):
    session = scripted().session()
    assert texts(session.feed(join_sentences(sentences)) + session.end()) == sentences


def test_a_sentence_does_not_end_on_the_comma_after_an_abbreviation():
    assert scripted().punctuate("At 5 p.m.,") == "At 5 p.m."
    assert scripted().punctuate("他住在U.S.，") == "他住在U.S.。"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("好，涨3—5倍", "好涨3—5倍。"),
        ("比分，是3：1", "比分是3：1。"),
        ("9:00—17:00开放", "9:00—17:00开放。"),
        ("北京—上海——高铁", "北京—上海高铁。"),
        ("use tools, e.g., Kafka", "use tools e.g., Kafka."),
        ("他今年三十。五个人", "他今年三十。五个人。"),
        ("三十，五个", "三十，五个。"),
        ("你呢到了三十，五个", "你呢，到了。三十，五个。"),
        ("如下：1. 打开。2. 关闭", "如下：1. 打开。2. 关闭。"),
        ("选B. 你呢", "选B 你呢。"),
        ("一、二、三、四", "一、二、三、四。"),
        ("好。1.首先选3.然后选A.再去", "好。1.首先选3然后选A再去。"),
        ("幺三八，二六七八", "幺三八二六七八。"),
        ("到了！😊你呢", "到了😊。你呢。"),
    ],
)
def test_redo_keeps_marks_that_are_spelling_and_joins_no_two_numbers(text, expected):
    assert scripted(existing_marks="redo").punctuate(text) == expected


def test_a_long_bare_stretch_in_punctuated_text_gets_marks():
    assert scripted().punctuate(f"到了吗，{BARE}。到了吗？") == f"到了吗，{'我到了。你呢，' * 13}我到了。你呢。到了吗？"


def test_a_stretch_of_middling_length_is_bare_only_if_the_network_finds_many_marks_in_it():
    clause = "这" * 20 + "了" + "那" * 5 + "。"
    assert scripted().punctuate(clause) == clause
    assert scripted().punctuate(BARE[:25] + "。").count("了。") == 5


def test_text_after_the_last_given_mark_is_bare():
    assert scripted().punctuate("到了吗，我到了你呢还好") == "到了吗，我到了。你呢，还好。"


def live(*segments):
    session = scripted().session()
    return [text for segment in segments for text in texts(session.feed(segment))], texts(session.end())


def test_a_mark_may_fall_between_a_recognisers_segments():
    early, late = live("好，我到了", "到了吗，还好")
    assert early + late == ["好，我到了。", "到了吗，还好。"]


def test_punctuated_text_that_is_heard_live_is_left_alone():
    early, late = live("好，", "我到了", "这里就再也", "没有去过别处", "玩。", "你呢", "在哪？")
    assert early + late == ["好，我到了这里就再也没有去过别处玩。", "你呢在哪？"]


def test_bare_text_after_punctuated_text_is_still_published_live():
    early, late = live("好。", *["我到了", "你呢"] * 14)
    assert "".join(early + late) == f"好。{'我到了。你呢，' * 13}我到了。你呢。"
    assert len(early) > 8


def test_a_title_that_is_never_closed_holds_little_back():
    early, _ = live("看《", *["我到了", "你呢"] * 14)
    assert len(early) > 3


def test_a_title_is_not_ended_while_its_closer_may_yet_come():
    early, late = live("看《我到了", "这里就再也", "没有去过别处", "》吗")
    assert early + late == ["看《我到了这里就再也没有去过别处》吗？"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[音乐]", "[音乐]"),
        ("(掌声) (laughs)", "(掌声) (laughs)"),
        ("我到了[门铃]你好", "我到了。[门铃]你好。"),
        ("你好，（笑）", "你好。（笑）"),
        ("<i>你好</i>", "<i>你好。</i>"),
        ("we start [laughs] now", "we start. [laughs] now."),
        ("用List<String>", "用List<String>。"),
        ("看附录[1]", "看附录[1]。"),
    ],
)
def test_a_cue_takes_no_mark(text, expected):
    assert scripted().punctuate(text) == expected


@pytest.mark.parametrize("cue", ["[00:01.000 --> 00:03.500]", "{\\an8}", "\x1b[32m", "【笑声】", "<00:00:01.500>"])
def test_no_mark_follows_a_cue(cue):
    for seed in range(8):
        result = wild(f"{cue}你好{cue}再见{cue}", seed)
        assert result.startswith(cue)
        assert result.count(cue) == 3
        assert not any(cue + mark in result for mark in "，。？！、：；")


def test_a_long_sentence_that_the_input_closed_is_not_cut_for_length():
    text = "这是很长的一句，" * 40 + "完。"
    assert scripted().punctuate(text) == text


def test_a_mark_may_follow_a_percentage_but_not_the_sign_in_a_format():
    punctuator = Punctuator(backend=ChanceBackend({"%": {"，": 0.99}}))
    assert punctuator.punctuate(["涨了8%2031年再看", "写成%s就好"]) == ["涨了8%，2031年再看。", "写成%s就好。"]
