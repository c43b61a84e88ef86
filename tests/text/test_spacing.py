"""In the script, 了 takes 。, 吗 ？ and 呢 ，."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.scripted import scripted, texts
from judou.text.render import join_sentences
from judou.text.widths import widen_marks


def heard(text, **options):
    """The records of a live session whose segments are parted by |."""
    session = scripted(**options).session()
    return texts([output for piece in text.split("|") for output in session.feed(piece)] + session.end())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("明 天 再 聊", "明天再聊。"),
        ("我 想 订 一张 去 哈尔滨 的 票", "我想订一张去哈尔滨的票。"),
        ("我|想|订|一张|去|哈尔滨 的|票", "我想订一张去哈尔滨的票。"),
        ("欢迎 来到 乌鲁木齐", "欢迎来到乌鲁木齐。"),
        ("打 开 w i f i 再 试", "打开w i f i再试。"),
        ("好 的 ， 再 见 。", "好的，再见。"),
    ],
)
def test_spaces_between_all_words_or_characters_go(text, expected):
    assert heard(text) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("不 用这个杯子", "不，用这个杯子。"),
        ("不 是我", "不，是我。"),
        ("不 可以", "不，可以。"),
        ("行 没问题 周五见", "行，没问题，周五见。"),
        ("别急\u3000等我回去", "别急，等我回去。"),
        ("行 我等你 几点到？", "行，我等你，几点到？"),
        ("第一章 海边的小镇。", "第一章 海边的小镇。"),
    ],
)
def test_any_other_space_between_chinese_characters_becomes_a_mark_or_stays(text, expected):
    assert heard(text) == [expected]


def test_a_space_stays_where_no_mark_may_stand():
    assert heard("我在读《晚安 我的小镇》") == ["我在读《晚安 我的小镇》。"]


def test_a_session_that_uses_spaces_for_breaks_keeps_them_between_short_words():
    assert heard("你先回吧 我把门锁上了|不 等等") == ["你先回吧，我把门锁上了。", "不，等等。"]


def test_a_document_keeps_its_spaces_between_chinese_and_latin():
    assert scripted().punctuate("先把 .env 复制到 /tmp 里") == "先把 .env 复制到 /tmp 里。"


@pytest.mark.parametrize("text", ["这周的 gmv|涨得快。", "这周的|gmv 涨得快。", "这周的 gmv 涨得快。"])
def test_punctuated_text_keeps_its_spacing_across_a_cut(text):
    assert heard(text) == ["这周的 gmv 涨得快。"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("copy|.env", "copy .env."),
        ('he said|"go"', 'he said "go".'),
        ("stay|'cause it rains", "stay 'cause it rains."),
        ("it costs|$5", "it costs $5."),
        ("it costs|£5", "it costs £5."),
        ("ask li|@qq.com", "ask li@qq.com."),
        ("up 5|%", "up 5%."),
        ("ask 李雷|about it next week", "ask 李雷 about it next week."),
    ],
)
def test_words_in_two_segments_stay_apart(text, expected):
    assert heard(text) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我 们 看 g m v", "我们看g m v。"),
        ("他问 okay can we start", "他问 okay，can we start。"),
        ("okay 李雷 will join us later this week", "okay, 李雷 will join us later this week."),
        ("42", "42。"),
    ],
)
def test_marks_have_the_width_of_the_sentences_language(text, expected):
    assert scripted().punctuate(text) == expected


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (["okay,", "we start.", "“Now?”", "yes."], "okay, we start. “Now?” yes."),
        (["你呢，", "OK。", "好?", "Go."], "你呢，OK。好?Go."),
        (["done. [laughs]", "so"], "done. [laughs] so"),
        (["да.", "нет."], "да. нет."),
    ],
)
def test_records_are_joined_with_a_space_only_after_english(records, expected):
    assert join_sentences(records) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("早上好,先看下API,行吗?好", "早上好，先看下API，行吗？好"),
        ("OK,我来.", "OK，我来。"),
        ("Yes, I can. Why?", "Yes, I can. Why?"),
        *((text, text) for text in ["涨3.5%到1,200", "改.env和a.cn/b?c=1", "1.开门", "嗯...好", "用key:value存"]),
    ],
)
def test_a_recognisers_marks_are_widened_in_chinese_clauses_only(text, expected):
    assert widen_marks(text) == expected


@given(st.lists(st.sampled_from(["我们", "明天", "去", "了", "呢", "北京", "dau", "unit", "3.5"])), st.randoms())
def test_spacing_does_not_depend_on_which_spaces_a_recogniser_cut_at(words, chance):
    assert heard("".join(word + chance.choice(" |") for word in words)) == heard(" ".join(words))


def test_a_space_stays_where_commas_are_not_allowed():
    assert heard("不 用这个杯子", marks="。") == ["不 用这个杯子。"]


def test_a_lone_word_and_a_clause_have_the_width_of_the_text_around_them():
    assert heard("我到了|OK") == ["我到了。", "OK。"]
    assert heard("我到了|iPhone 15 Pro") == ["我到了。", "iPhone 15 Pro。"]
    assert heard("我到了|OK OK") == ["我到了。", "OK OK。"]
    assert heard("我到了|Happy New Year") == ["我到了。", "Happy New Year."]
    assert heard("我到了|MEET AT 3") == ["我到了。", "MEET AT 3."]
    assert heard("we start|42") == ["we start.", "42."]
    assert heard("okay 你呢 come on then", unit="clause") == ["okay，", "你呢，", "come on then。"]
