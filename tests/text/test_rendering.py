"""In the script, 了 takes 。, 吗 ？, 呢 ，, 啊 ！, 和 、, 说 ： and 并 ；."""

import pytest

from harness.scripted import scripted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("你呢来了走吗", "你呢，来了。走！吗？"),
        ("会议纪要稍后发", "会议纪要稍后发。"),
        ("会议纪要稍后发，", "会议纪要稍后发。"),
        ("“到这里，”", "“到这里。”"),
        ("我 在 这 里", "我在这里。"),
        ("用MacBook开Visual  Studio就行", "用MacBook开Visual Studio就行。"),
        ("先跑 unit test 呢 OK", "先跑 unit test 呢，OK。"),
        ("okay we can start the slides are up", "okay, we can start. the slides are up."),
        ("打开okay WiFi就行", "打开okay，WiFi就行。"),
        ("行呢，快递寄出了。要发票吗?", "行呢，快递寄出了。要发票吗?"),
        ("来了，又来了！", "来了，又来了！"),
        ("。，来了", "来了。"),
        ("他来了（真的）", "他来了（真的）。"),
        ('他说"好呢"就行', '他说："好呢"，就行。'),
        ("用.NET开发", "用.NET开发。"),
        ("看红楼梦", "看《红楼梦》。"),
        ("他说快点走我来", "他说：“快点走！”我来。"),
        ("看红楼了梦", "看红楼了。梦。"),
        ("看《红楼梦》", "看《红楼梦》。"),
        ("菜单上有𩽾𩾌鱼与䲟鱼", "菜单上有𩽾𩾌鱼与䲟鱼。"),
        ("太棒了👨‍👩‍👧", "太棒了👨‍👩‍👧。"),
        ("好呢😂😂我来", "好呢😂😂，我来。"),
        ("打开装好了.exe", "打开装好了.exe。"),
        ("", ""),
        (" \u3000", ""),
        ("。", ""),
    ],
)
def test_marks_are_inserted_into_the_text_as_it_is(text, expected):
    assert scripted().punctuate(text) == expected


def test_redo_drops_the_marks_of_the_input_but_not_those_inside_numbers():
    assert scripted(existing_marks="redo").punctuate("涨。3.5呢！a,b来了，") == "涨3.5呢，a b来了。"


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ("，。？", "你和，他说，红梦啊。一并，来吗？"),
        ("，。", "你和，他说，红梦啊。一并，来吗。"),
        ("。", "你和他说红梦啊。一并来吗。"),
    ],
)
def test_marks_that_are_not_allowed_fall_back_to_plain_ones(marks, expected):
    assert scripted(marks=marks).punctuate("你和他说红梦啊一并来吗") == expected


def test_protected_phrases_are_not_split():
    assert scripted(protected_phrases=["饿了么"]).punctuate("我饿了就用饿了么") == "我饿了。就用饿了么。"


def test_lines_stay_lines():
    assert scripted().punctuate("来了\n\n走吗") == "来了。\n\n走！吗？"
