"""Find the runs of numerals that are numbers, and not parts of words."""

import regex

from judou.sentences.numbers.forms import written
from judou.sentences.numbers.numerals import FIGURES, NUMERALS, figures, is_clipped
from judou.sentences.numbers.run import Run
from judou.sentences.numbers.words import MEASURE, SET_PHRASE
from judou.sentences.pending import PendingSentence
from judou.sentences.reading import BREAKS, DIGITS, FOREIGN, PATH, Reading, nearby, words_at
from judou.sentences.rewrites import Rewrite
from judou.text.long_numbers import MOBILE_START, spans_hesitation
from judou.text.quantities import ESTIMATE

_WEEKDAY = "(?<=星期|礼拜|周)[一二三四五六](?=[一二两三四五六七八九十]+点)"  # 周三|十点
_TENTHS_OF_PRICE = f"(?<=[{NUMERALS}]块)[五六七八九](?=[一两](?:{MEASURE}|[箱包盒袋单双]))"  # 九块九|一箱
#: 几 is taken in, so that 二十几 is no number.
_RUN = regex.compile(rf"{_WEEKDAY}|{_TENTHS_OF_PRICE}|[{NUMERALS}几]+(?:(?:点|分之负?)[{NUMERALS}几]+)*")
_SET_PHRASE = regex.compile(SET_PHRASE)
_MEASURES = regex.compile(f"(?:{MEASURE}[{NUMERALS}]*)+|[到至]")
_NUMBER_TAGS = ("m", "mq", "t")  # the dictionary's tags of numbers, measures and times
#: A dictionary word may join one of these to a number that is still a number.
_LEADS_NUMBER = regex.compile(f"[第这那每有近约前后共负]|零下|[{NUMERALS}]+{MEASURE}")
#: No word has a claim on the numerals of a year (这不|二零二零年), an identity card or a metro line.
_UNMISTAKABLE = regex.compile(f"(?:一九|二[零〇])[{FIGURES}]{{2}}年|[{FIGURES}]{{17}}叉|.号线(?!索)")
#: A mobile phone's number and an identity card's are complete at their lengths.
_COMPLETE_CODE = regex.compile(f"{MOBILE_START}[{FIGURES}]{{8}}|[{FIGURES}]{{18}}")
#: Matches between the two digits of an estimate.
_IN_ESTIMATE = regex.compile(f"(?<=(?={ESTIMATE}).)")
_WRITTEN_PERCENTAGE = regex.compile(f"(?<![{NUMERALS}{DIGITS}])百分之{DIGITS}(?![{NUMERALS}几点{FOREIGN}到至])")
#: A 负 that is a minus sign, and not "to lose" or "to bear", which follow a person or a modal verb.
_MINUS = regex.compile(
    rf"(?<![{NUMERALS}{DIGITS}胜正你我他她您们方人要应需该各])负(?![^{BREAKS}]{{,16}}[责赔])(?![{NUMERALS}]+[楼层场局])"
)
_HESITATION_BEFORE = regex.compile("(?r)(?P<sound>[呃嗯])，?点?")  # matched from its end
_HESITATION_AFTER = regex.compile("点?，?(?P<sound>[呃嗯])")


def find_numbers(sentence: PendingSentence) -> list[Rewrite]:
    reading = Reading(sentence)
    rewrites = []
    for found in _RUN.finditer(reading.text):
        run = Run(reading.text, *found.span())
        if len(found[0]) == 1 and not written(run):
            continue  # most are the article 一, and need no dictionary
        if number := _read(run):
            rewrites.append(reading.rewrite(*number))
    for found in _WRITTEN_PERCENTAGE.finditer(reading.text):  # 百分之30
        start, stop, _ = reading.rewrite(*found.span())
        rewrites.append(Rewrite(start, stop, sentence.tokens[stop - 1] + "%"))
    return sorted(rewrites)


def _read(whole: Run) -> tuple[int, int, str] | None:
    """The number in a run and its place, if the run can be read in only one way."""
    text = whole.text
    if text.endswith(DIGITS, 0, whole.start) or whole.is_before(DIGITS):
        return None  # its digits would join the input's
    if _is_cut_by_hesitation(whole):
        return None
    start, stop = nearby(*whole)
    if PATH in text[start:stop]:
        return None  # nobody spoke a file's name, and in digits it would be another file's
    words = words_at(text, start, stop)
    run = whole if whole.at_start(_UNMISTAKABLE) else _outside_words(whole, words)
    digits = written(run) if run.start < run.stop else None
    if digits is None or _in_set_phrase(run):
        return None
    if run != whole and _has_other_reading(whole, run):
        return None
    is_signed = run.start and _MINUS.match(text, run.start - 1) and run.start - 1 in words
    return (run.start - 1, run.stop, f"-{digits}") if is_signed else (run.start, run.stop, digits)


def _is_cut_by_hesitation(run: Run) -> bool:
    """The speaker may have gone on with the number, corrected it, or started another."""
    text, start, stop = run
    earlier, later = _HESITATION_BEFORE.match(text, endpos=start), _HESITATION_AFTER.match(text, stop)
    return any(found and spans_hesitation(text, found.start("sound")) for found in (earlier, later))


def _outside_words(run: Run, words: dict[int, tuple[str, str]]) -> Run:
    """The run without the numerals that belong to a word at either end, as in 统一|三十 and 三百|一直."""
    text, start, stop = run
    for word_start, (word, tag) in words.items():
        word_stop = word_start + len(word)
        if word_start < run.start < word_stop and not _LEADS_NUMBER.fullmatch(text, word_start, run.start):
            start = word_stop
        if word_start < run.stop < word_stop and _owns_end(run, word_start, word, tag):
            stop = word_start
    if stop < run.stop and text.endswith("点", 0, stop):
        stop -= 1
    return Run(text, start, stop)


def _owns_end(run: Run, word_start: int, word: str, tag: str) -> bool:
    """Whether a word that starts in a run and goes on past it is more than the number's end and its measure."""
    rest = word[run.stop - word_start :]
    is_tail = word_start > run.start
    if is_tail and word == "一" + rest:
        return not (_MEASURES.fullmatch(rest) and written(run))  # 三十一个, but 三百|一直 and 一千五|一个月
    if tag in _NUMBER_TAGS or _MEASURES.fullmatch(rest):
        return is_tail and word.startswith(("千", "百")) and not written(run)  # 五十|千克
    return not (is_tail and _MEASURES.match(rest))  # 五辆车 is in the dictionary


def _has_other_reading(whole: Run, part: Run) -> bool:
    """Whether the numerals that the dictionary gave to a word could as well belong to the number."""
    if _COMPLETE_CODE.fullmatch(part.spoken):
        return False
    if part.start > whole.start and part.at_start(_IN_ESTIMATE):
        return True  # 高三|四十米
    if part.stop < whole.stop and (part.at_stop(_IN_ESTIMATE) or part.is_before("十")):
        return True  # 二十二|十分
    if part.stop < whole.stop and (figures(whole.spoken) or whole.spoken.endswith("十一")):
        return True  # 百分之二十|一年
    is_chance = is_clipped(whole.spoken) or whole.spoken.endswith("点一")  # 三百|一直 is not 310, nor 八点|一起 8.1
    return bool(written(whole)) and not is_chance


def _in_set_phrase(run: Run) -> bool:
    """A run that only starts in one counts too, as in 双十一|八折."""
    phrases = (found.span() for found in _SET_PHRASE.finditer(run.text, *nearby(*run)))
    return any(start < run.start < stop or (start == run.start and run.stop <= stop) for start, stop in phrases)
