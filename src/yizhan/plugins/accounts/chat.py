"""`/link` and `/unlink`."""

from yizhan.identity import linking
from yizhan.identity.tables import chats
from yizhan.pipeline import outbox
from yizhan.pipeline.commands.dispatch import CONFIRMATIONS, DIRECT_ONLY, transactional
from yizhan.pipeline.turn import command_ran
from yizhan.plugin import Command, Db, Outcome, Phrase, Turn, answered, escape

CODE_WAS_SEEN = Phrase(
    "Linking works only in a direct chat. If that was a live code, it is now void: ask for another with /link."
)
CODE = Phrase(
    "Within 10 minutes, send me this from your other account:\n\n`/link {code}`\n\n"
    "Give it to nobody else: whoever uses it becomes you."
)
LINKED_NOW = Phrase("Already linked: {accounts}")
WRONG = Phrase("That code is wrong, used or expired. Send /link from your other account for a new one.")
TOO_MANY = Phrase("Too many attempts. Try again in an hour.")
SAME_ACCOUNT = Phrase("Send that from your other account.")
SURE = Phrase(
    "This code is from {other}. Once linked, that account can read your ledger, reminders and memories, and has all "
    "your rights. If it is your own, send `/link confirm`. If someone gave you the code, do not."
)
LINKED = Phrase("This account is now linked with {other}. To undo that, send /unlink {other}")
UNLINKED = Phrase("{account} is no longer linked. Each account keeps what was made on it.")
NOT_LINKED = Phrase("This account is not linked with any other.")
WHICH = Phrase("Name one of your linked accounts: {accounts}")

ACCOUNT_COMMAND = answered("account_command", Phrase("a command about linked accounts"))


def link(db: Db, turn: Turn, typed: str) -> Outcome:
    me = turn.asker.identity
    if turn.chat.is_group:
        if typed:
            linking.void(db, typed)
        return _said(turn, CODE_WAS_SEEN if typed else DIRECT_ONLY)
    if not typed:
        text = CODE.say(turn.language, code=linking.issue(db, me, turn.now))
        if others := _others(turn):
            text += f"\n\n{LINKED_NOW.say(turn.language, accounts=escape(others))}"
        return Outcome(command_ran("link"), text, audiences=(turn.asker.audience,))
    if typed.casefold() in CONFIRMATIONS:
        return _confirm(db, turn)
    try:
        issuer = linking.claim(db, me, typed, turn.now)
    except linking.TooManyAttempts:
        return _said(turn, TOO_MANY)
    return _said(turn, WRONG if issuer is None else SAME_ACCOUNT if issuer == me else SURE, other=issuer or "")


def unlink(db: Db, turn: Turn, named: str) -> Outcome:
    if turn.chat.is_group:
        return _said(turn, DIRECT_ONLY)
    if not _others(turn):
        return _said(turn, NOT_LINKED)
    account = named or turn.asker.identity
    if account not in turn.asker.identities:
        return _said(turn, WHICH, accounts=_others(turn))
    linking.unlink(db, account)
    return _said(turn, UNLINKED, account=account)


def commands() -> list[Command]:
    return [
        transactional("link", Phrase("link your accounts in other apps"), link),
        transactional("unlink", Phrase("undo a link"), unlink),
    ]


def _confirm(db: Db, turn: Turn) -> Outcome:
    issuer = linking.confirm(db, turn.asker.identity, turn.now)
    if issuer is None:
        return _said(turn, WRONG)
    notice = LINKED.say(chats.get(db, issuer).language or turn.language, other=escape(turn.asker.identity))
    outbox.post(db, issuer, notice, turn.now, cause=f"linked:{turn.key}")
    return _said(turn, LINKED, other=issuer)


def _others(turn: Turn) -> str:
    return ", ".join(sorted(turn.asker.identities - {turn.asker.identity}))


def _said(turn: Turn, phrase: Phrase, **slots: str) -> Outcome:
    text = phrase.say(turn.language, **{name: escape(value) for name, value in slots.items()})
    return Outcome(ACCOUNT_COMMAND, text)
