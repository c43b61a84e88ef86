"""The words that show whether a numeral next to them is a number."""

from judou.sentences.reading import BREAKS


def _any_of(words: str) -> str:
    """A pattern for any of the words, or small patterns, that white space separates."""
    return f"(?:{'|'.join(sorted(words.split(), key=len, reverse=True))})"


_UNITS = """
    元 块钱 美元 美金 欧元 日元 港元 港币 英镑 公里 公斤 公顷 公尺 公分 厘米 毫米 微米 纳米 毫升 毫克 毫秒 英寸 英里
    平方 立方 摄氏度 个百分点 兆
"""
_COUNTERS = " 个 位 名 人 天 年 次 件 种 只 条 张 本 份 家 台 辆 套 瓶 斤 晚 小时 "
_OTHER_MEASURES = """
    月 日 号 时 点 分 秒 周 岁 届 期 集 季 章 页 层 楼 级 场 项 起 例 户 所 座 间 部 篇 首 支 架 艘 枚 颗 棵 头
    块 毛 角 米 吨 克 亩 升 度 倍 遍 步 轮 批 组 类 款 门 道 题 代 站 路 栋 里 尺 寸 瓦 伏 平 强 笔 段 节 多 余
    分钟 秒钟 点钟 周年 周岁 世纪 年代 年度 年级 人次 月份 单元
"""

#: Units before which even a single digit is written as one.
UNIT = _any_of(_UNITS)
#: What things are commonly counted in.
COUNTER = _any_of(_COUNTERS)
#: Whatever a number may count or measure.
MEASURE = _any_of(_UNITS + _COUNTERS + _OTHER_MEASURES)
TIME_OF_DAY = _any_of("凌晨 清晨 早晨 早上 上午 中午 下午 傍晚 晚上 晚间 夜里 半夜 深夜 今晚 明晚 昨晚 当晚 今早 明早")
TO = "[到至]"
HOUR_TO = f"点[半钟]?{TO}"  # leads to the second time of a range
DIGIT = "[一二两三四五六七八九]"
#: Matches where a clause ends.
END = f"(?![^{BREAKS}])"

_DIGITS = "一二三四五六七八九十"
_N = f"[{_DIGITS}]"
_SAYINGS = """
    十分(?![钟之]) 十来 十之 十大 十足 二百五(?![十块元]) 三百六十行 十万八千里 十八般 十八层地狱 三十年河[东西]
    (?<=退)一万步 十天半个?月 三六九等 十月，?怀胎 十位(?=上|数字) (?<=十几，?)二十
    不怕一万 一万个(?=不|放心|愿意) 一百个(?=不|放心) 十二万?分(?=的|地) 八九不离十 十有八九 一传十 十传百 以一当十
    二十八星?宿 八十一难 一百[零单]八将 十八弯 十八相送 [一二三]元(?=[一二]次|方程|函数|论|对立|锂|催化|组|运算)
"""
_NAMES = f"""
    双十[一二] 十一(?=假|长假|黄金|期间|放[假几]|国庆|小长假|去|回|出去|[之以]?[前后](?!面))
    (?<=[今去明]年|五一[和跟])十一(?![月岁个]) 一二九运动 十月一(?![日号]) 十[六七八九]大 二十大
    十万个为什么 一千零一夜 五月天(?![气空]) 十三香 十[^个条号几多余][街巷镇村桥] {_N}+里[店铺河堡屯]
"""
_WEEKDAYS = " (?<=周|星期|礼拜)[一二三四五六]{2,6}(?![一二三四五六]*[七八九十零幺点]) "
#: 周三|十五号 and 高三|十八岁 may or may not hold a thirty.
_TWO_IN_A_ROW = f"""
    (?<=(?<![上下这本每个])(?:周|星期|礼拜))[二三]十{_N}?[号日] (?<=(?<![最身升提])[高初])[二三]十{_N}?[岁班]
"""
_LUNAR_DATES = f"""
    [农阴旧]历的?闰?{_N}+月初?{_N}* [正腊]月初?{_N}+ {_N}+月初{_N}(?![十百千万]) 八月十五(?![日号]) 三月三(?![日号十])
    初一十五 十五的月亮 (?<![{_DIGITS}零每今去明])年三十(?!{_N}|[万多个岁])
"""
#: Numerals that stay, though the dictionary lacks their phrase or takes it for a plain number.
SET_PHRASE = _any_of(_SAYINGS + _NAMES + _WEEKDAYS + _TWO_IN_A_ROW + _LUNAR_DATES)
