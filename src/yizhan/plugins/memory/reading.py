"""Reads a message's clauses as things to remember, and as corrections of what is remembered."""

from collections.abc import Sequence

from yizhan.core.frozen import frozen
from yizhan.grammar.clauses import Clause, split, together
from yizhan.grammar.days import DAY
from yizhan.grammar.reading import Evidence, Reading
from yizhan.grammar.rules import Rules, phrases
from yizhan.grammar.times import times_in
from yizhan.grammar.tokens import Span, Text
from yizhan.grammar.words import PLEASE, SORRY, is_noun_phrase, is_question, without_thanks, yes_or_no
from yizhan.plugins.memory import statements
from yizhan.plugins.memory.claims import NEGATION, Claim

CUE = (
    rf"remember|keep in mind|forget|note|save this|记"
    rf"|\b(?:is|are|changed?|update|not|no longer|\w+n'?t|stopped|quit|again)\b"
    rf"|[是在不没换改变挪]|{statements.SELF_CUE}"
)


@frozen
class Remember:
    claim: Claim
    corrects: bool = False


@frozen
class Update:
    """Nobody asked us to keep it, so it counts only if it contradicts something that we did keep."""

    claim: Claim
    corrects: bool = False


@frozen
class Amend:
    """A new number or date for what was just remembered: "no, 318"."""

    value: str
    is_day: bool = False


Request = Remember | Update | Amend

_TO_REMEMBER = Rules[bool](
    ("(remember | keep in mind | dont forget | do not forget) [that | this] | [你] [要] 记住 [一下 | 这个]", True),
    ("(note | make a note) [that] | note down | save this | 记 [录] [一] 下 | 记着 | 记好 | 备忘 | [你] 要记得", False),
)
"""True if it can hardly ask for anything else."""
_NEWS = phrases("now | actually | again | new | instead | 现在 | 其实 | 新 | 又")
_OWN = phrases("i | im | ive | my | our | the | 我")
_WHOSE = phrases("my | our | the | (我 [们] | 你) 的")
_AMENDMENT = Rules[Span](
    ("[是 | its | it is | it should be | i meant | 应该是 | 改成] [number] <words>", lambda m: m.words)
)


def read(clauses: Sequence[Clause], *, statements_too: bool = True) -> Reading[Request]:
    """Without `statements_too`, "I live in Oslo" is left for a model to reply to. It is learnt all the same."""
    reading: Reading[Request] = Reading()
    at = next((n for n, clause in enumerate(clauses) if _TO_REMEMBER.opening(PLEASE.after(clause.span))), len(clauses))
    if at < len(clauses):
        _read_note(reading, clauses[at:])
    if at == len(clauses) - 1 and not reading.requests and _read_earlier_note(reading, clauses):
        return reading
    before = clauses[:at]
    plain = statements.about_self(before)
    corrects = any(SORRY.opening(clause.span) or _NEWS.scan(clause.span) for clause in clauses)
    requests: list[Request] = []
    for clause in before:
        if clause.number in plain:
            if statements_too:
                requests.append(Remember(plain[clause.number], corrects))
                reading.claim([clause], Evidence.LIKELY)
        elif ((plain or reading.requests) and statements.says_nothing_more(clause.span)) or not statements.LEAD.after(
            clause.span
        ):
            reading.claim([clause], Evidence.REMARK)
        elif request := _correction(without_thanks(clause.span), corrects=corrects):
            requests.append(request)
            reading.claim([clause], Evidence.GUESS)
    notes = [Remember(each.claim, corrects) for each in reading.requests if isinstance(each, Remember)]
    reading.requests = [*requests, *notes]
    return reading


def _read_note(reading: Reading[Request], clauses: Sequence[Clause]) -> None:
    """All that follows "remember" is the note, up to a question or a clause that another reader has taken."""
    opening = PLEASE.after(clauses[0].span)
    cue = _TO_REMEMBER.opening(opening)
    run = [clauses[0]]
    for clause in clauses[1:]:
        if clause.number != run[-1].number + 1 or (is_question(clause.span) and not _is_polite(clauses[0].span)):
            break
        run.append(clause)
    if cue is None:
        return
    alone = cue.span.end == opening.end
    note = together(run[1:]) if alone and run[1:] else together(run).since(cue.span.end)
    if len(note) < 2 or (is_question(note) and not _is_polite(clauses[0].span)):
        return
    claims = statements.explicit_claims(note.said)
    stated = all(claim.relation for claim in claims)
    if not (alone or stated or _is_note(cue.span, note, plain=cue.value)):
        return
    reading.requests += [Remember(claim) for claim in claims]
    # With an hour to come in it, a reminder may be what is wanted.
    hours = [found for found in times_in(note) if found.value.times and found.span.before.word != "the"]
    coming = any(found.value.dates or not (stated or found.value.unit) for found in hours)
    named = stated and all(map(statements.names_its_subject, claims))
    reading.sure = (cue.value or named or bool(_OWN.opening(note))) and not coming
    reading.sure &= (alone or stated or not _only_names(note)) and not any(map(_takes_back, run[1 + alone :]))
    reading.claim(run, Evidence.LIKELY)
    reading.claim(run[: 1 + alone], Evidence.ASKED if cue.value else Evidence.LIKELY)


def _read_earlier_note(reading: Reading[Request], clauses: Sequence[Clause]) -> bool:
    """ "My plate is AB12, remember that": the request comes last, and the clause before it gives something a value."""
    if len(clauses) != 2 or clauses[1].number != clauses[0].number + 1 or is_question(clauses[1].span):
        return False
    note = statements.LEAD.after(clauses[0].span) if clauses[0].span.tokens[0].is_latin else clauses[0].span
    claim = statements.told(note)
    if claim is None or _TO_REMEMBER.whole(without_thanks(PLEASE.after(clauses[1].span))) is None:
        return False
    reading.requests += map(Remember, statements.explicit_claims(note.said))
    reading.sure = bool(_OWN.opening(note)) and not any(t.value.times for t in times_in(note))
    reading.claim(clauses, Evidence.LIKELY)
    return True


def _only_names(note: Span) -> bool:
    """ "Don't forget my locker code" does not say what the code is."""
    thing = _WHOSE.after(note)
    is_short = len(thing) <= (2 if note.tokens[0].is_latin else 5)
    return is_short and is_noun_phrase(thing) and not any(token.is_figure for token in thing.tokens)


def _takes_back(clause: Clause) -> bool:
    rest = SORRY.after(clause.span)
    return not rest or False in (yes_or_no(Text(rest.said)), yes_or_no(Text(clause.span.said)))


def _is_polite(span: Span) -> bool:
    """ "Can you remember that…?" asks nothing."""
    return span.words.startswith(("can you", "could you"))


def _is_note(cue: Span, note: Span, *, plain: bool) -> bool:
    """For words that follow the verb with no pause, and give nothing a value."""
    first = note.tokens[0]
    if first.is_latin and cue.tokens[-1].is_latin:
        recollects = first.word in ("time", "day", "one", "night", "when", "how")
        return (cue.tokens[-1].word == "that" and not recollects) or (plain and bool(_OWN.opening(note)))
    # 记住密码 is also the name of a check box.
    return first.word != "了" and (
        bool(_OWN.opening(note)) or not note.words.startswith("密码") or note.tokens[-1].is_figure
    )


def _correction(span: Span, *, corrects: bool) -> Request | None:
    if not span or is_question(span):
        return None
    if claim := statements.changed(span):
        return Update(claim, corrects=True)
    bare = span.since(found.span.end) if (found := SORRY.opening(span)) else span
    value = _AMENDMENT.parse(bare) if corrects or bare.words.startswith("改成") else None
    if (
        value
        and len(value) <= 3
        and any(token.is_figure for token in value.tokens)
        and all(token.glued for token in value.tokens[1:])
        and value.said.isascii()
    ):
        return Amend(value.said)
    if value and DAY.whole(value) and any(token.is_figure for token in value.tokens):
        return Amend(value.said, is_day=True)
    if claim := statements.told(span):
        return Update(claim, corrects)
    return Update(Claim(span.said), corrects) if NEGATION.scan(span) or (corrects and _OWN.opening(span)) else None


def claims_in(text: str) -> list[Claim]:
    """All that a stored message asked to have remembered, or corrected."""
    requests = read(split(Text(text))).requests
    return [each.claim for each in requests if not isinstance(each, Amend)]
