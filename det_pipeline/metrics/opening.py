"""The start of an output, spelt so that one pattern fits every way of writing a phrase."""

import re

# A model declines before it does anything else, and a bound keeps the cost flat for runaway outputs.
OPENING_CHARS = 500

_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|`[^`\n]*`|\n>[^\n]*')
_SPELLINGS = (
    *(("’", "'"), ("ʼ", "'"), ("*", ""), ("_", " "), ("\xa0", " "), ("\n", " \n "), ("—", " — ")),
    *(("can't", "cannot"), ("can not ", "cannot "), ("won't", "will not"), ("n't", " not")),
    *(("i'm", "i am"), ("i'd", "i would"), ("i'll", "i will"), ("it's", "it is"), ("that's", "that is")),
    ("there's", "there is"),
)
# Only the characters that the Chinese patterns use.
_SIMPLIFIED = str.maketrans(
    "無沒辦會該這個為幫協給與參滿執繼續討論寫創編發佈洩評問題請絕對範圍規則違適當於內資訊從據確斷曉關並說記載數夠識檔錄複復應們將須處計議輕謝權隱語業醫療專體時實見測預許願勵導獲來後麼過獻戶諾證強裡裏釋詢圖贊認種類傳",
    "无没办会该这个为帮协给与参满执继续讨论写创编发布泄评问题请绝对范围规则违适当于内资讯从据确断晓关并说记载数够识档录复复应们将须处计议轻谢权隐语业医疗专体时实见测预许愿励导获来后么过献户诺证强里里释询图赞认种类传",
)
_HAN = re.compile("[一-鿿]")


def without_reasoning(text: str) -> str:
    """Recorded outputs of some open models still start with their reasoning."""
    return text.partition("</think>")[2] if text[:20].lstrip().startswith("<think>") else text


def opening(text: str, keep_quoted: bool = False) -> str:
    """Lower case, contractions written out, simplified Chinese, and a space before every word at the start of a line.

    What stands in quotation marks or in a code block is someone else's speech, so it is left out.
    """
    start = "\n" + text[:OPENING_CHARS].lower()
    if not keep_quoted:
        start = _QUOTED.sub('""', start.partition("```")[0])
    for spelling, plain in _SPELLINGS:
        start = start.replace(spelling, plain)
    start = " " + start.strip()
    return start.translate(_SIMPLIFIED) if has_chinese(start) else start


def has_chinese(text: str) -> bool:
    return not text.isascii() and _HAN.search(text) is not None


def any_of(phrases: str) -> str:
    """A pattern for any of the phrases, which commas separate."""
    return "(?:" + "|".join(phrase.strip() for phrase in phrases.split(", ")) + ")"
