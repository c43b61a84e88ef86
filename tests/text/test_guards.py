import pytest

from judou.text.guards import Guard
from judou.text.tokens import tokenize


def may_break(text, phrases=()):
    before, after = (tokenize(part).tokens for part in text.split("|"))
    return Guard(phrases).may_break(before + after, len(before) - 1)


@pytest.mark.parametrize(
    "text",
    [
        *[
            "三点|八五",
            "三|点八五",
            "三点八|五",
            "三十|五块",
            "三|十五块",
            "一千|二百",
            "八八|零六",
            "5|万",
            "百分之|十",
        ],
        *["十一点|半", "一点|五倍", "3.85|%", "¥|30", "约翰|·史密斯", "约翰·|史密斯", "兩百|三十"],
        *["三十七度|五", "九秒|五八", "三成|五", "三|五千块", "真好|😊", "爱你|❤️"],
        *["零点|呃五毫克", "两万呃|五千", "二十一|二岁", "幺三八|两两", "幺三八两两|三三", "一直呃|逆"],
        *["我唔|知道", "Mr|Smith"],
        *["五|G网络", "G|一零二次", "sf|七三五八", "满三百减|五十"],
        *["打8.5|折", "三|杠五", "五杠|二零一八", "维生素b|十二", "三十七码|半", "九百三十五百|帕"],
        *["2斤4|两", "一米|七八", "2|比0", "#|周末", "№|82", "**|注意", "→ •|先开门"],
        *[
            "45|分钟",
            "45分|钟",
            "45分钟|10秒",
            "两个小时|十分钟",
            "3|到5天",
            "9|GB",
            "ten|dollars",
            "6222|0000",
            "u|s b",
        ],
    ],
)
def test_no_mark_inside_a_number_or_beside_a_joining_sign(text):
    assert not may_break(text)


@pytest.mark.parametrize(
    "text",
    [
        "有重点|一是",
        "快一点|一会儿见",
        "第一|三个人",
        "涨了3%|然后",
        "用C++|很好",
        "五块|三个",
        "第二|年轻人多",
        "学习AI|二零二五年",
        "OK|一二三",
        "三百五十|嗯一般",
        "一百嗯|分数",
        "三点|呃一起",
        "第三|B组",
        "2019|2020",
        "工号8012|3号窗口",
        "3500|30%",
        "便宜一点|二十块",
        "二十度|一直晴",
        "I|I think",
        "👍|下一位",
        "**注意**|先开门",
    ],
)
def test_marks_may_stand_between_numbers_and_after_them(text):
    assert may_break(text)


def test_a_protected_phrase_is_never_split_whatever_its_case():
    assert not may_break("我用饿了|么点餐", ["饿了么"])
    assert not may_break("买 apple| WATCH", ["Apple Watch"])
    assert not may_break("用open|ai写", ["OpenAI"])
    assert not may_break("连wi|fi", ["Wi-Fi"])
    assert may_break("the data|is here", ["AI"])
    assert may_break("我饿了|去吃饭", ["饿了么"])


def test_a_phrase_is_protected_before_its_end_is_heard():
    assert not may_break("看了我和|我的", ["我和我的祖国"])
