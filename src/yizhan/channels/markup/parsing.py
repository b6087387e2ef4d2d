"""Turns markdown-it's tokens into blocks. Whatever the parser would drop is kept as text."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

from yizhan.channels.markup.document import Block, Container, Mark, Span, Spans, paragraphs

MAX_DEPTH = 20

_CJK = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_LANGUAGE = re.compile(r"[\w+#.-]{1,20}(?!\S)", re.ASCII)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Other schemes, such as tg://user, make an app act. Such a link stays text."""
        return url.lower().startswith(("http://", "https://", "mailto:"))


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space after `**注意：**`, and Chinese has none."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    if state.src[start] == "*" and _CJK.search(before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True


@cache
def _parser(*, tables: bool) -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "maxNesting": MAX_DEPTH})
    # A reference definition would vanish from the text, and its uses may land in another message.
    parser.enable(["strikethrough", "table"] if tables else ["strikethrough"]).disable("reference")
    parser.inline.ruler.at("emphasis", _emphasis)
    return parser


def parse(markdown: str) -> list[Block]:
    lines = re.split(r"\r\n?|\n", markdown)
    tokens = _parser(tables=True).parse(markdown)
    if _has_overfull_row(tokens, lines):
        tokens = _parser(tables=False).parse(markdown)
    if any(token.level >= MAX_DEPTH - 1 for token in tokens):
        return paragraphs(markdown)
    return list(_blocks(tokens, lines))


def _has_overfull_row(tokens: Sequence[Token], lines: Sequence[str]) -> bool:
    columns = 0
    for token in tokens:
        if token.type in ("table_open", "th_open"):
            columns = columns + 1 if token.type == "th_open" else 0
        elif token.type == "tr_open" and token.map and columns:
            row = lines[token.map[0]].lstrip("> \t").removeprefix("|").rstrip("| \t")
            if len(_CELL_EDGE.findall(row)) >= columns:
                return True
    return False


def _blocks(tokens: Sequence[Token], lines: Sequence[str]) -> Iterator[Block]:
    inside: tuple[Container, ...] = ()
    numbers: list[int | None] = []
    for index, token in enumerate(tokens):
        match token.type:
            case "bullet_list_open" | "ordered_list_open":
                numbers.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
            case "bullet_list_close" | "ordered_list_close":
                numbers.pop()
            case "list_item_open":
                number = numbers[-1]
                inside += (Container("item", index, "-" if number is None else f"{number}{token.markup}"),)
                numbers[-1] = None if number is None else number + 1
                if tokens[index + 1].type == "list_item_close":
                    yield Block("text", inside=inside, blank_lines=_blank_lines_before(token, lines))
            case "blockquote_open":
                inside += (Container("quote", index),)
            case "list_item_close" | "blockquote_close":
                inside = inside[:-1]
            case "table_open":
                header, *rows = _rows(tokens, index)
                table = (*inside, Container("table", index, header=header))
                gap = _blank_lines_before(token, lines)
                yield from (Block("row", inside=table, cells=row, blank_lines=gap) for row in rows or [()])
            case "paragraph_open" | "heading_open" | "fence" | "code_block" | "hr":
                yield _leaf(tokens, index, inside, _blank_lines_before(token, lines))


def _leaf(tokens: Sequence[Token], index: int, inside: tuple[Container, ...], gap: int) -> Block:
    token = tokens[index]
    if token.type == "hr":
        return Block("rule", inside=inside, blank_lines=gap)
    if token.type == "paragraph_open":
        return Block("text", _spans(tokens[index + 1]), inside, blank_lines=gap)
    if token.type == "heading_open":
        return Block("heading", _spans(tokens[index + 1]), inside, "#" * int(token.tag[1]), blank_lines=gap)
    info, code = token.info.strip(), token.content.removesuffix("\n")
    language = found[0] if (found := _LANGUAGE.fullmatch(info)) else ""
    if info != language:
        code = f"{info}\n{code}"
    return Block("code", (Span(code),), inside, language, blank_lines=gap)


def _blank_lines_before(token: Token, lines: Sequence[str]) -> int:
    start = first_blank = token.map[0] if token.map else 0
    while first_blank and not lines[first_blank - 1].strip("> \t"):
        first_blank -= 1
    return start - first_blank


def _rows(tokens: Sequence[Token], index: int) -> Iterator[tuple[Spans, ...]]:
    cells: list[Spans] = []
    while (token := tokens[index]).type != "table_close":
        if token.type == "inline":
            cells.append(_spans(token))
        elif token.type == "tr_close":
            yield tuple(cells)
            cells = []
        index += 1


def _spans(inline: Token) -> Spans:
    spans: list[Span] = []
    opened: list[Mark] = []
    for token in inline.children or ():
        if token.nesting == 1:
            opened.append(Mark(token.type.removesuffix("_open"), str(token.attrs.get("href", ""))))
            continue
        marks = tuple(dict.fromkeys(opened))
        if token.nesting == -1:
            closed = opened.pop()
            if closed.address and not (spans and closed in spans[-1].marks):
                spans.append(Span(closed.address, marks))
        elif token.type == "image":
            # A platform fetches an image unasked, which would let a model's output carry data away in its address.
            address = str(token.attrs["src"])
            link = () if any(mark.address for mark in marks) else (Mark("link", address),)
            spans.append(Span(token.content or address, marks + link))
        elif token.type == "code_inline":
            spans.append(Span(token.content, (*marks, Mark("code"))))
        elif text := "\n" if token.type.endswith("break") else token.content:
            spans.append(Span(text, marks))
    return tuple(spans)
