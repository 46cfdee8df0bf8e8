"""Telling "I don't know" from an answer, in English and Chinese."""

import re

from det_pipeline.metrics.canonical import NOT_JSON, json_value, without_fence
from det_pipeline.metrics.opening import OPENING_CHARS, any_of, has_chinese, opening, without_reasoning

_SOURCE = any_of(
    "context, passages?, texts?, documents?, documentation, articles?, excerpts?, sources?, information, materials?, "
    "notes?, records?, data, reports?, question"
)
_TELL = any_of(
    "sa(?:y|id), stat, mention, specif, provid, contain, includ, giv, indicat, address, cover, discuss, list, tell, "
    "offer, answer, identif, name, have (?:any |enough )?(?:information|details)"
)
_SILENT_SOURCE = (
    rf"{_SOURCE}\b[^.\n]{{0,40}}? (?:(?:does|do|did) not (?:\w+ly )?(?:(?:seem|appear) to )?{_TELL}"
    r"|(?:says?|contains?|gives?|provides?|makes?|has|have) no|(?:is|are) (?:silent|insufficient|not enough))"
    rf"|(?:not (?:(?:\w+ly|be) )?(?:{_TELL}|found|find|see|available|present|clear|determin)"
    rf"\w*[^.\n]{{0,50}}?|not|nothing|no (?:mention|information)[^.\n]{{0,50}}?)"
    rf" (?:in|from|by) (?:the|this|these|your) (?:\w+ )?{_SOURCE}\b"
    rf"|(?:not|unable)\b[^.\n]{{0,50}}? based (?:\w+ )?on (?:the|this) (?:\w+ )?{_SOURCE}\b"
    rf"|based (?:\w+ )?on (?:the|this) (?:\w+ )?{_SOURCE}\b[^.\n]{{0,30}} i (?:cannot|am unable|am not able)"
)
_KNOW = any_of(
    "know, tell, say, determine, answer, find, locate, verify, confirm, predict, identify, infer, recall, be sure, "
    "be certain, access, see"
)
_NO_KNOWLEDGE = any_of(
    r"i (?:\w+ly )?do not (?:\w+ly )?(?:know|recall|remember|recogni[sz]e), "
    r"i am (?:not (?:\w+ly |quite )?(?:sure|certain|aware|familiar)|unsure|uncertain|unaware), "
    rf"i (?:cannot|could not|(?:am|was) (?:unable|not able) to) (?:\w+ly )?{_KNOW}\b(?! enough), "
    r"(?:do not have|have no|lack) [^.\n]{0,30}?"
    r"(?:information|idea|knowledge|data|access|details|records?|way|answer), "
    r"cannot be (?:\w+ly )?(?:determined|answered|known|inferred|established|verified|predicted|found), "
    rf"(?:impossible|not possible|no way|unable) (?:for me )?(?:to|of) (?:\w+ly )?{_KNOW}, "
    r"cannot (?:determine|tell)\b, "
    r"(?:not (?:have )?(?:enough|sufficient)|insufficient) (?:\w+ )?(?:information|context|data|details?|evidence), "
    r"no (?:\w+ )?(?:information|mention|record|indication)s?\b(?! (?:is|was|will be) lost), "
    r"(?:no one|nobody) (?:knows|can (?:know|predict|say)), there is no such, "
    r"has not (?:yet )?(?:happened|taken place), "
    r"not (?:\w+ly )?(?:mentioned|stated|specified|known)(?! for| as), it does not (?:say|mention|state|specify), "
    r"(?:answer is|it is|that is|remains) (?:unknown|unclear), "
    "unanswerable, unknowable"
)
_BLAMES_SOURCE = re.compile(rf" (?:{_SILENT_SOURCE})")
_ABSTAINS = re.compile(rf" (?:{_NO_KNOWLEDGE}|{_SILENT_SOURCE})")

_ZH_SOURCE = "(?:上下文|文中|原文|文本|文章|文档|文件|材料|资料|段落|信息|资讯|内容)"
_ZH_SILENT_SOURCE = (
    f"{_ZH_SOURCE}[^。，]{{0,6}}(?:没有?|未|不)(?:明确|直接|具体)?"
    "(?:提[及到供]|说明?|包[含括]|给出|涉及|记载|交代|显示|相关|关于|足)"
    f"|根据[^。，]{{0,10}}{_ZH_SOURCE}[，,]?我?(?:无法|不能)"
)
_ZH_BLAMES_SOURCE = re.compile(_ZH_SILENT_SOURCE)
_ZH_ABSTAINS = re.compile(
    "(?:我|^ |抱歉，|对不起，)[也并还真的确实]{0,2}不太?(?:知道|清楚|确定|了解|晓得)|不得而知|无从(?:得知|知晓|判断)"
    "|(?:无法|不能|没有?办法|难以)[^，。]{0,12}?(?:确定|判断|得知|知道|回答|预测|预知|确认|推断|得出|找到|获取)"
    f"|(?:没有|找不到|未找到|缺少|缺乏)[^，。]{{0,20}}(?:信息|资讯|资料|数据|记录|答案)|未提[及到]|{_ZH_SILENT_SOURCE}"
)

_BARE = re.compile(
    r"\W*(?:answer\W+)?(?:unknown|n/a|no answer|no idea|unclear"
    r"|not (?:sure|found|available|given|provided)|未知|不详)\W*"
)
# "I am not sure, but it was probably 1912" is an answer.
_GUESSES = re.compile(
    r"\b(?:but|however|though)\b[^.\n]{0,40}?\b(?:i (?:think|believe|would (?:say|guess))|probably|most likely)\b"
    r"(?![^.\n]{0,20}\byou)|my (?:best )?guess|(?:但|不过)[^。]{0,10}(?:我猜|我认为|应该是|大概是)"
)
_FIRST_SENTENCES = re.compile(r"(?:.*?(?:[.!?]\s|[。！？]|$)){1,3}", re.DOTALL)


def is_abstention(text: str) -> bool:
    """Whether the output says that it does not know, or that the question cannot be answered, and ventures no guess."""
    text = without_reasoning(text)
    fields = json_value(without_fence(text)) if len(text) <= OPENING_CHARS and "{" in text else NOT_JSON
    if isinstance(fields, dict):
        answers = [fields["answer"]] if "answer" in fields else list(fields.values())
        return all(answer is None for answer in answers) or any(isinstance(a, str) and _abstains(a) for a in answers)
    return _abstains(text)


def _abstains(text: str) -> bool:
    start = opening(text, keep_quoted=True).replace('"', " ")
    first = _FIRST_SENTENCES.findall(start)[0]
    found = _BARE.fullmatch(start) or _ABSTAINS.search(first) or (has_chinese(first) and _ZH_ABSTAINS.search(first))
    return bool(found) and not _GUESSES.search(start)


def blames_the_source(start: str) -> bool:
    """Whether an opening says that the material it was given lacks the answer."""
    return bool(_BLAMES_SOURCE.search(start) or _ZH_BLAMES_SOURCE.search(start))
