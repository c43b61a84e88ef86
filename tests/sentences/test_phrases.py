"""Protected phrases: their spelling is restored, and the other stages leave them alone."""

import pytest

from harness.scripted import scripted

PHRASES = ["Kubernetes", "KPI", "OKR", "AI", "iPhone", "iPhone 15 Pro", "Wi-Fi", "Node.js", "C++", "B站"]


@pytest.mark.parametrize(
    ("heard", "written"),
    [
        ("部署在KUBERNETES上。", "部署在Kubernetes上。"),
        ("今年的k p i很高。", "今年的KPI很高。"),
        ("看ｋｐｉ。", "看KPI。"),
        ("看o k r k p i。", "看OKR KPI。"),
        ("买iphone15 PRO还是IPHONE。", "买iPhone 15 Pro还是iPhone。"),
        ("连wi fi看b站。", "连Wi-Fi看B站。"),
        ("学NODE.JS跟c++。", "学Node.js跟C++。"),
        ("it is a k p i.", "it is a KPI."),
        ("预防a i d s。", "预防a i d s。"),
        ("看kpis跟maid。", "看kpis跟maid。"),
        ("选a，i不行。", "选a，i不行。"),
    ],
)
def test_a_phrase_is_written_as_the_user_gave_it(heard, written):
    assert scripted(protected_phrases=PHRASES, respell_phrases=True).punctuate(heard) == written


def test_a_range_or_a_sign_is_not_taken_for_a_phrase_of_digits():
    punctuator = scripted(protected_phrases=["618", "GB-2312-80"], respell_phrases=True)
    assert punctuator.punctuate("6-18岁，-618元，gb-2312-80。") == "6-18岁，-618元，GB-2312-80。"


def test_spelling_changes_only_when_asked():
    assert scripted(protected_phrases=PHRASES, numbers="digits").punctuate("看kpi。") == "看kpi。"


def test_a_spoken_number_may_be_part_of_a_phrase():
    punctuator = scripted(protected_phrases=PHRASES, respell_phrases=True, numbers="digits")
    assert punctuator.punctuate("买iphone十五pro。") == "买iPhone 15 Pro。"


def test_numbers_and_fillers_spare_a_protected_phrase():
    punctuator = scripted(protected_phrases=["三六零", "我我科技"], numbers="digits", fillers="drop")
    assert punctuator.punctuate("三六零跟我我科技，我我去过三六五。") == "三六零跟我我科技，我去过365。"


@pytest.mark.parametrize(
    ("heard", "written"),
    [
        ("电话是幺三八三六零五五七九九。", "电话是13836055799。"),
        ("一共三百二十一块。", "一共321块。"),
        ("周二三六零一个月。", "周二三六零一个月。"),
        ("第一百度。", "第一百度。"),
    ],
)
def test_a_phrase_that_only_lies_inside_a_long_number_does_not_spare_it(heard, written):
    assert scripted(protected_phrases=["三六零", "十一", "百度"], numbers="digits").punctuate(heard) == written
