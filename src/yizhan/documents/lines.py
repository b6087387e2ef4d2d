"""What a line's wording shows, and how to rejoin lines that were broken only to fit a page."""

import re
from collections.abc import Iterable

_ITEM = re.compile(
    r"\s*(?:[-*+–]\s|[•·●○■□◆▪►※①-⑳\uf000-\uf0ff]|\(?\d{1,2}(?:\.\d{1,2})*[.)]\s|\d{1,2}[、．）]|\d{1,2}\.[^\x00-\x7f]"
    r"|[（(][\d一二三四五六七八九十a-z]{1,3}[）)]|[一二三四五六七八九十]{1,3}、|第[\d一二三四五六七八九十百零]+[章节節条條]\s"
    r"|[QA问問答]\d*[:：])"
)
_CHAPTER = re.compile(r"第[\d一二三四五六七八九十百零]+([章节節])\s*[^。；，]{1,25}")
_ARTICLE = re.compile(
    r"^[ \t\u3000]*(?:第[\d一二三四五六七八九十百千零〇]+[条條](?![第的、和至规規所])"
    r"|(?:Article|Section|Clause|Rule|§) ?\d[\d.]*[.:)]? +[^a-z]|[Q问問]\d*[:：])",
    re.MULTILINE,
)


def starts_article(text: str) -> bool:
    """A numbered article of a regulation, or a question in a list of them. A mention of an article is not one."""
    return bool(_ARTICLE.match(text))


def split_articles(text: str) -> list[str]:
    starts = [0, *(found.start() for found in _ARTICLE.finditer(text) if found.start())]
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]


def starts_item(line: str) -> bool:
    return bool(_ITEM.match(line))


def chapter_level(line: str) -> int | None:
    """Chinese regulations mark their headings by wording alone."""
    match = _CHAPTER.fullmatch(line.strip())
    return None if match is None else 11 if match[1] == "章" else 12


def rejoin(first: str, second: str) -> str:
    """Chinese and Japanese put no space between words, and a hyphen at a line's end joins its word."""
    first, second = first.rstrip(), second.lstrip()
    if not first or not second:
        return first + second
    if first.endswith("\xad"):
        return first[:-1] + second
    tight = is_unspaced(first[-1]) or is_unspaced(second[0]) or (first[-1] == "-" and first[-2:-1].isalnum())
    return first + second if tight else f"{first} {second}"


def rejoin_all(lines: Iterable[str]) -> str:
    """Only the end of the text so far decides a join, so only that is carried along."""
    done, end = [], ""
    for line in lines:
        if line.strip():
            joined = rejoin(end, line).rstrip()
            done.append(joined[:-2])
            end = joined[-2:]
    return "".join(done) + end


def is_unspaced(character: str) -> bool:
    return "\u2e80" <= character <= "\u9fff" or "\uff00" <= character <= "\uffef"


def may_be_heading(line: str) -> bool:
    """Bold text that is long, ends as a sentence does or gives a value is emphasis."""
    return len(line) <= (60 if line.isascii() else 30) and not re.search(r"[.!。！;；,，]$|[:：].", line)


def with_address(text: str, address: str) -> str:
    """Where a link leads is often the very answer."""
    if not text or not address.startswith(("http:", "https:", "mailto:")):
        return text
    address = address[7:].partition("?")[0] if address.startswith("mailto:") else address
    return text if address.rstrip("/") in text else f"{text} ({address})"
