"""Finds what a person wrote in a mail, without the quoted history, the signature, the greeting and the closing."""

import re

from yizhan.core.frozen import frozen

LONGEST_MARKER = 300
LONGEST_SIGNATURE = 12
"""Lines after a closing such as "Regards,"."""


def _line(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_FORWARD = _line(r"-{2,} ?(forwarded message|转发的?(邮件|消息)(信息)?|轉寄的?郵件) ?-{2,}", "begin forwarded message:")
_ORIGINAL = _line(
    r"-{2,} ?(original( message)?|replied message|ursprüngliche nachricht) ?-{2,}",
    r"-{2,} ?(回复的)?原始?[邮郵]件 ?-{2,}",
)
_WROTE = _line(r".*(wrote|写道|寫道|a écrit|escribió|escreveu|ha scritto) ?[:：]", r"(am|op) .* (schrieb|schreef) .*:")
_FROM = _line(r"\*?(from|发件人|寄件者|von|de|差出人) ?[:：].+")
_FIELD = _line(
    r"\*?(sent|date|to|subject|gesendet|an|betreff|envoyé|à|objet) ?:.*",
    r"\*?(发送时间|日期|时间|收件人|收件者|主题|主旨) ?[:：].*",
)
_FOOTER = _line(
    r"[_—-]{8,}",
    r"sent from (my (iphone|ipad|android|galaxy|samsung|huawei|phone|mobile)|outlook|mail for windows).{0,60}",
    r"(get|获取) ?outlook for \w+( ?<.*>)?",
    r"(发自|来自)我的 ?(iphone|ipad|\w{0,6}手机)",
)
_CLOSING = _line(
    r"((best|kind|warm|with|many) )?(regards|wishes|thanks)[,.!]?",
    r"(best|cheers|sincerely|thank you|thanks in advance|br)[,.!]?",
    r"(谢谢|多谢|感谢|祝好|此致|顺祝商祺)[，。！,!]?",
)
_GREETING = _line(
    r"(hi|hello|hey|dear|good (morning|afternoon))( [\w.]{1,20}){0,2}[,:]",
    r"(hi|hello|hey)( there| all| team)?[!.]?",
    r"\w{0,4}[，,]?[你您]好[，,：:！!]?",
)
_NAME = re.compile(r"([A-ZÀ-Þ][^\W\d]{0,20}\.?[ -]?){1,3}|[\u4e00-\u9fff]{2,3}")
_IMAGE = re.compile(r"\[cid:[^\]\s]{1,200}\]")
_CONTACT = re.compile(r"@|https?:|www\.|\d[\d ()-]{6,}")
_SENTENCE = _line(r".*[?？。!！]", r"p\.?s\b.*")


@frozen
class Body:
    written: str
    forwarded: str = ""
    """Somebody else's words, passed on to be read."""


def trim(text: str, *, is_reply: bool, sender_name: str = "") -> Body:
    """What a reply quotes is its history. What any other mail quotes is there to be read."""
    lines = [line.rstrip() for line in text.replace("\xa0", " ").split("\n")]
    marks = [line.strip() if len(line) <= LONGEST_MARKER else "…" for line in lines]
    end = next((at for at in range(len(lines)) if _starts_another_mail(marks, at)), len(lines))
    forwarded = lines[end:] if not is_reply or _FORWARD.fullmatch("".join(marks[end : end + 1])) else []
    quotes = [] if is_reply else [line for line in lines[:end] if line.startswith(">")]
    own = _without_courtesies(_without_signature(_without_quotes(lines[:end])), sender_name)
    return Body("\n".join(own).strip(), "\n".join([*quotes, *forwarded]))


def without_images(text: str) -> str:
    return _IMAGE.sub("", text).strip()


def _starts_another_mail(marks: list[str], at: int) -> bool:
    """Whether all from here on is an earlier mail, with no `>` to mark it."""
    if _ORIGINAL.fullmatch(marks[at]) or _FORWARD.fullmatch(marks[at]):
        return True
    if _FROM.fullmatch(marks[at]):
        # An itinerary has a From, a To and a Date too, but neither a subject nor an address.
        fields = [mark for mark in marks[at + 1 : at + 7] if _FIELD.fullmatch(mark)]
        return len(fields) >= 3 or (len(fields) == 2 and "@" in marks[at])
    return _introduces_quote(marks[at]) and not next(filter(None, marks[at + 1 : at + 5]), ">").startswith(">")


def _introduces_quote(line: str) -> bool:
    is_short = len(line) <= LONGEST_MARKER and not line.startswith(">")
    return is_short and bool(_WROTE.fullmatch(line) and re.search(r"\d:\d\d|@", line))


def _without_quotes(lines: list[str]) -> list[str]:
    """Answers between quoted lines are kept."""
    kept: list[str] = []
    quoting = False
    for line in lines:
        if line.startswith(">") and not quoting:
            while kept and not kept[-1]:
                kept.pop()
            # Mail programs wrap "On Monday, Ada <ada@example.com> wrote:" like any other line.
            wrapped = len(kept) > 1 and re.match(r"(?i)(on|le|am|el) .*\d:\d\d", kept[-2][:LONGEST_MARKER])
            if wrapped and _introduces_quote(" ".join(kept[-2:])):
                del kept[-2:]
            elif kept and len(kept[-1]) <= LONGEST_MARKER and _WROTE.fullmatch(kept[-1]):
                del kept[-1]
        quoting = line.startswith(">") or (quoting and not line)
        if not quoting:
            kept.append(line)
    return kept


def _without_signature(lines: list[str]) -> list[str]:
    """Some people put two dashes between their questions."""
    asked = max((at for at, line in enumerate(lines) if line.endswith(("?", "？"))), default=0)
    kept = lines[: lines.index("--", asked)] if "--" in lines[asked:] else lines
    while kept and (not kept[-1] or _FOOTER.fullmatch(kept[-1].strip()[:LONGEST_MARKER])):
        kept.pop()
    return kept


def _without_courtesies(lines: list[str], sender_name: str) -> list[str]:
    """A mail that holds nothing else keeps them."""
    filled = [(at, line.strip()) for at, line in enumerate(lines) if line.strip()]
    if len(filled) > 1 and _GREETING.fullmatch(filled[0][1]):
        del filled[0]
    names = {sender_name.casefold(), *sender_name.casefold().replace(",", " ").split()}
    end, signed = len(lines), True
    for at, line in reversed(filled[1:][-LONGEST_SIGNATURE:]):
        is_sender = line.casefold() in names
        if (_CLOSING.fullmatch(line) and signed) or (is_sender and not lines[at - 1]):
            end = at
        elif not _fits_a_signature(line):
            break
        else:
            signed = is_sender or bool(_NAME.fullmatch(line))
    return lines[filled[0][0] : end] if filled else []


def _fits_a_signature(line: str) -> bool:
    """A name, a title, a number or a logo, and not a sentence."""
    if len(line) > 120 or _SENTENCE.fullmatch(line):
        return False
    words = _IMAGE.sub("", line).split()
    return bool(_CONTACT.search(line)) or (len(line) <= 80 and sum(word.islower() for word in words) <= 2)
