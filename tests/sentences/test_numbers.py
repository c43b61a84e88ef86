"""Which numerals are numbers, and how they are written. The scripted model inserts no mark in most of these."""

import re

import cn2an
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.scripted import ChanceBackend, scripted, texts
from judou import Punctuator
from judou.sentences.numbers.numerals import value

WRITTEN = """
    涨幅百分之八点五 涨幅8.5%          百分之百 100%                  千分之五 5‰
    增长百分之负三 增长-3%             百分之三到五 3%到5%            百分之30 30%
    二零二六年三月五号 2026年3月5号    这不二〇二四年 这不2024年      九八年 98年
    一月一日 1月1日                    十月十日 10月10日              两千零八年 2008年
    九零后 90后                        二十世纪八十年代 20世纪80年代  周三十点 周三10点
    下午两点半 下午2点半               三点零五分 3点05分             九点四十五出发 9点45出发
    八点一起吃饭 8点一起吃饭           十五时五分 15时5分             晚上三点五分 晚上3点5分
    评分九点零五分 评分9.05分          三点一四一五九 3.14159         一点五公里 1.5公里
    八点一级地震 8.1级地震             零点五 0.5                     一点五万亿 1.5万亿
    打幺三八零零幺三八零零零 打13800138000    密码是一二三四五六 密码是123456
    幺九二点幺六八点幺点幺 192.168.1.1        两亿九千五百六十二万 2亿9562万
    三万五千块 35000块                 三万五 35000                   十万零五千 105000
    五千万 5000万                      一亿两千万 1.2亿               三千多万 3000多万
    十二块五毛八 12块5毛8              一米七五 1米75                 五元 5元
    三分之二 2/3                       负三点五 -3.5                  零下五度 零下5度
    欺负十个人 欺负10个人              负百分之三十的责任 负30%的责任
    三到十五个 3到15个                 两到三万 2到3万                二十一比十五 21比15
    第二十三届 第23届                  十分钟 10分钟                  十一个人 11个人
    统一三十个 统一30个                三百一直没变 300一直没变       一千五一个月 1500一个月
    五十千克 50千克                    二十五辆车 25辆车              iPhone十五 iPhone15
    月薪八千五就够 月薪8500就够        三千五一个月 3500一个月        二十一世纪 21世纪
    花三千一点效果都没有 花3000一点效果都没有    三十七度五要紧 37度5要紧      周五三点半 周五3点半
    三万五千亿 35000亿    打八五折 打85折    第三点零六条 第3.06条    下午两点到五点三个小时 下午2点到五点三个小时
    三月五號下午兩點半 3月5號下午2點半        兩萬三千塊 23000塊      十分鐘 10分鐘
    五百萬 500萬                       三億兩千萬 3.2億               八點四十 8點40
    五G网络 5G网络    去四S店 去4S店    八GB内存 8GB内存    做个H五页面 做个H5页面    这是MP三的 这是MP3的
    住三号楼二单元 住3号楼2单元    六栋一单元 6栋1单元    换乘四号线 换乘4号线    七乘二十四 7乘24    十比一 10比1
    三点三刻 3点三刻    九块九包邮 9块9包邮    一百块零五毛 100块零五毛    一兆六千億 1兆6000億    大约三兆 大约3兆
    打幺三九零零零零幺幺幺幺一直没人接 打13900001111一直没人接
    一V一辅导 1V1辅导    一一零一零一二零零零零幺零幺零零三叉 11010120000101003叉
    你负百分之七十 你负70%    他负三千 他负3000    利润是负三千 利润是-3000    晚上七点二十个人 晚上7点二十个人
    打幺三八两两三三四四五五 打13822334455    尾号，八八六六 尾号，8866    百分之四点五年化 4.5%年化
    百分之零点六一个月 0.6%一个月    每次十二点五一天两次 每次12.5一天两次    平均三点二一天 平均3.21天
    增速负二点五 增速-2.5    下周二十五号 下周25号    最高三十五岁 最高35岁    百分之八十五年轻人 85%年轻人
    下午两点十五张老师来 下午2点15张老师来    三十，嗯，四月 30，嗯，4月
    十九块九到手 19块9到手    二十九块九一箱 29块9一箱    只要九块九就能买 只要9块9就能买    十块八折 10块八折
    五十块五花肉 50块五花肉    零六点多 06点多    二十八元六角五分 28元6角5分
    一至九月 1至9月    十六日八时 16日8时
    身高两米二六 身高2米26    一小时二十分钟 1小时20分钟    八度到十五度 8度到15度    八九年三月 89年3月
    八杠五杠二零一八 8杠5杠2018    打一二三四五投诉 打12345投诉    去年十一月 去年11月    平均一点二五年 平均1.25年
"""
KEPT = """
    十分重要 这一点十分重要 有一点 有一点一定要注意 这一点三个人都同意 一点一点地 早上一点都不困 两点一线 有两点一是价格
    三四个 十几个 二十几岁 十七八个 两三百 三到五百 二、三十个 数十万人 几十万 百分之十几 百分之二三十 八九年 八点九点
    三个人 第三 一月一次 一年零三个月 一二三四 千万不要 万一 万分之一 千萬不要
    三十而立 一五一十 七七八八 乱七八糟 三七二十一 十万火急 十全十美 十字路口 十万八千里 一千零一夜 一元二次方程
    张三丰 九寨沟 十三陵 五四运动 九一八事变 十月革命 双十一 十四五规划 十一假期 正月十五 农历八月十五 大年三十
    快一点五分钟就到 便宜一点三百块 第二百分之三十 一亿三千多万
    带两千万一不够 月薪八千五险一金 三百二手的便宜 二十一共花 验证码四八二六五分钟内有效 两点一要抓紧 一亿亿
    便宜一点二十块 放一点二十克糖 以上三点十分关键 每周二四六 十一去九寨沟 一九九八九九年 二零二四二零二五赛季
    从一点零二点零 第一九一一事件 标上五千一万 两毛八点开链接 百分之六点多 退一万步讲 十天半月 事项有五点
    挣两万三万 十万八万的预算 十万二十万 一百万两百万 五千万一亿 一亿两亿 打三四折 五点五点六升 六点一结束 初一十五
    二十二十种 高三四十米 百分之二十一年 三十两银子 5万 3千五百
    BAT三巨头 TCP三次握手 A和B两个 选B一定对 周五K歌 第三A组 千兆宽带 一年零三周
    https://example.com/三十五.html report_二零二六.pdf D:\\合同\\第二十章
    零点呃五毫克 两万呃五千块 百分之三，呃，点五 首付百分之三十五年还清
    双十一八折 五一八折 六一八八点开抢 礼拜三十五号 高三十二班 第三点二零二五年 每次五十一天一次 手续费五十一笔
    买一T恤 OK三是成本 这一号线索
    利率一点五五年期更高 体温三十七点五三天了 尾号八八六二三月份的账单 房间号八零六七点叫我 幺三九四个零幺二三四
    房租八百五十一个月 门票八十一张 物业费三十一平 工资两百五十一天 十一前能到吗 今年十一放几天 五一和十一都放假
    十位上的数字 三六九等 一二九运动 十月怀胎 百分之十几二十 有二十五万一不够再说
"""


@pytest.fixture(scope="module")
def punctuator():
    return scripted(numbers="digits")


@pytest.mark.parametrize(("spoken", "written"), re.findall(r"(\S+) (\S+)", WRITTEN))
def test_a_number_is_written_in_digits(punctuator, spoken, written):
    assert punctuator.punctuate(f"{spoken}。") == f"{written}。"


@pytest.mark.parametrize("spoken", KEPT.split())
def test_words_estimates_and_doubtful_numbers_stay(punctuator, spoken):
    assert punctuator.punctuate(f"{spoken}。") == f"{spoken}。"


@given(st.integers(10, 10**13) | st.builds(lambda n, zeros: n * 10**zeros, st.integers(10, 9999), st.integers(0, 9)))
def test_every_whole_number_keeps_its_value(punctuator, number):
    written = punctuator.punctuate(f"共{cn2an.an2cn(number)}件。").removeprefix("共").removesuffix("件。")
    high, _, low = written.rpartition("亿")
    amounts = [float(part.removesuffix("万") or 0) * (10**4 if part.endswith("万") else 1) for part in (high, low)]
    assert round(amounts[0] * 10**8 + amounts[1]) == number


@given(st.integers(1, 9999), st.integers(1, 9999), st.sampled_from("万亿"))
def test_two_amounts_in_a_row_never_become_one(punctuator, first, second, unit):
    written = punctuator.punctuate(f"挣{cn2an.an2cn(first)}{unit}{cn2an.an2cn(second)}{unit}。")
    assert not re.fullmatch(rf"挣\d+{unit}。", written)


@pytest.mark.parametrize(
    "spoken", ["二两", "二三", "一十五", "十五六", "三四百", "二十三十", "一千零零五", "零十", "万", "十万亿亿"]
)
def test_what_is_not_one_number_has_no_value(spoken):
    assert value(spoken) is None


@given(st.text("零一二两三五九幺十百千万亿点分之负到个月年号块", min_size=1, max_size=12))
def test_any_string_of_numerals_keeps_its_other_words(punctuator, spoken):
    written = punctuator.punctuate(spoken)
    assert [c for c in written if c in "到个月年号块"] == [c for c in spoken if c in "到个月年号块"]


@pytest.mark.parametrize(
    ("first", "pause_ms", "second", "written"),
    [
        ("一共三十", 600, "五块", "一共35块。"),
        ("预算三万", 1500, "五月交货", "预算3万，5月交货。"),
        ("单价一百", 60_000, "五十件起订", "单价100，50件起订。"),
        ("打幺三八", 2000, "零零幺三", "打1380013。"),
        ("打幺三八", 5000, "零零幺三", "打138，0013。"),
        ("每次零点", 1500, "五克", "每次0.5克。"),
        ("一共三百", 1500, "万", "一共300万。"),
        ("一共三万五", 1500, "千块", "一共35000块。"),
        ("一共一百零", 1500, "五块", "一共105块。"),
        ("验证码是五", 1500, "八二六一", "验证码是58261。"),
        ("每次零点二五", 1500, "一天两次", "每次0.25，一天两次。"),
        ("打幺三九零零零零幺幺幺幺", 1500, "三号楼", "打13900001111，3号楼。"),
        ("工号一零二四", 1500, "六号窗口", "工号1024，六号窗口。"),
        ("一共三百", 1500, "万科的", "一共300，万科的。"),
        ("证件一四零一零二一九九零零", 1500, "一零一二三四五", "证件140102199001012345。"),
        ("卡号6222", 2000, "0000", "卡号6222 0000。"),
        ("卡号6222", 5000, "0000", "卡号6222，0000。"),
    ],
)
def test_a_long_pause_parts_two_numbers(first, pause_ms, second, written):
    session = Punctuator(backend=ChanceBackend({}), numbers="digits").session()
    heard = session.feed(first, start_ms=0, end_ms=900)
    heard += session.feed(second, start_ms=900 + pause_ms, end_ms=1800 + pause_ms, end=True)
    assert "".join(texts(heard)) == written


def test_a_mark_parts_two_numbers(punctuator):
    assert punctuator.punctuate("三十，四十、五十。") == "30，40、50。"
