"""Reads people and nested groups from LDAP or Active Directory. It blocks, so it is for a thread."""

import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing
from urllib.parse import urlsplit

from yizhan.core.errors import missing_extra
from yizhan.core.proxy import is_this_machine
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.directory.config import ATTRIBUTE, LdapSettings
from yizhan.plugins.directory.listing import Group, Listing, Member

try:
    import ldap3
    from ldap3.core.exceptions import LDAPException
    from ldap3.utils.dn import parse_dn
except ImportError:
    raise missing_extra("LDAP", "ldap") from None

GROUPS = "(|(objectClass=group)(objectClass=groupOfNames)(objectClass=groupOfUniqueNames)(objectClass=posixGroup))"
LASTING_IDS = ("objectGUID", "entryUUID", "nsUniqueId")
ABOUT_USERS = ("objectClass", "uid", "userAccountControl", "nsAccountLock")
PAGE_SIZE = 500
PAGING = "1.2.840.113556.1.4.319"
SECONDS = 30
ACCOUNT_DISABLED = 2
"""A bit of Active Directory's userAccountControl."""


class Entry:
    def __init__(self, dn: str, attributes: dict[str, list[bytes]]) -> None:
        self.dn = dn
        self.raw = {name.lower(): values for name, values in attributes.items()}

    def texts(self, *names: str) -> list[str]:
        return [value.decode(errors="replace") for name in names for value in self.raw.get(name.lower(), ())]


def read_ldap(settings: LdapSettings) -> Listing:
    wanted = [found for template in settings.identities for found in ATTRIBUTE.findall(template)]
    attributes = [*LASTING_IDS, *ABOUT_USERS, *filter(None, [settings.email]), *wanted]
    try:
        with closing(_Directory(settings)) as directory:
            directory.sign_in()
            users = [each for each in directory.search(settings.users, attributes) if _is_current(each)]
            return _listing(
                settings, users, list(directory.search(GROUPS, ["cn", "member", "uniqueMember", "memberUid"]))
            )
    except (LDAPException, OSError) as error:
        next_step = Phrase("Check url, the network, and ca_file for a certificate of your own.")
        raise Problem(
            Phrase("The LDAP server could not be read: {reason:phrase}.", reason=error), next_step=next_step
        ) from None


class _Directory:
    def __init__(self, settings: LdapSettings) -> None:
        self._settings = settings
        tls = ldap3.Tls(validate=ssl.CERT_REQUIRED, ca_certs_file=settings.ca_file)
        server = ldap3.Server(settings.url, tls=tls, get_info=ldap3.NONE, connect_timeout=SECONDS)
        # Following a referral would send the password to whichever server it names.
        self._connection = ldap3.Connection(
            server,
            settings.bind_dn,
            settings.password.get_secret_value(),
            read_only=True,
            auto_referrals=False,
            receive_timeout=SECONDS,
        )

    def sign_in(self) -> None:
        address = urlsplit(self._settings.url)
        self._connection.open()
        if (
            address.scheme == "ldap"
            and not is_this_machine(address.hostname or "")
            and not self._connection.start_tls()
        ):
            raise Problem("The LDAP server does not offer STARTTLS.", next_step="Turn it on, or use ldaps://.")
        if not self._connection.bind():
            what = Phrase(
                "The LDAP server refused to sign us in: {description}.",
                description=self._connection.result["description"],
            )
            raise Problem(what, next_step="Check bind_dn and password.")

    def search(self, query: str, attributes: Sequence[str]) -> Iterator[Entry]:
        connection, cookie = self._connection, None
        while True:
            connection.search(
                self._settings.base_dn, query, attributes=attributes, paged_size=PAGE_SIZE, paged_cookie=cookie
            )
            # A server that stops at its size or time limit still sends the entries so far.
            if connection.result["result"] != 0:
                what = Phrase(
                    "The LDAP search did not finish: {description}.", description=connection.result["description"]
                )
                raise Problem(what, next_step="Check base_dn, and the server's limits for bind_dn.")
            yield from (
                Entry(e["dn"], e["raw_attributes"]) for e in connection.response if e["type"] == "searchResEntry"
            )
            if not (cookie := connection.result.get("controls", {}).get(PAGING, {}).get("value", {}).get("cookie")):
                return

    def close(self) -> None:
        self._connection.unbind()


def _listing(settings: LdapSettings, users: Sequence[Entry], groups: Sequence[Entry]) -> Listing:
    listing = Listing()
    by_dn: dict[str, str] = {}
    by_uid: dict[str, str] = {}
    for user in users:
        lasting = (value.hex() for name in LASTING_IDS for value in user.raw.get(name.lower(), ()))
        key = by_dn[_plain(user.dn)] = next(lasting, _plain(user.dn))
        by_uid |= dict.fromkeys(user.texts("uid"), key)
        identities = [
            template.replace(f"{{{name}}}", value.strip())
            for template in settings.identities
            for name in ATTRIBUTE.findall(template)
            for value in user.texts(name)
        ]
        listing.members[key] = Member(key, identities, user.texts(settings.email))
    for group in groups:
        listed = set(map(_plain, group.texts("member", "uniqueMember")))
        members = {by_dn[dn] for dn in listed if dn in by_dn} | {
            by_uid[u] for u in group.texts("memberUid") if u in by_uid
        }
        listing.groups[_plain(group.dn)] = Group(
            _plain(group.dn), [group.dn, *group.texts("cn")], members, listed - by_dn.keys()
        )
    return listing


def _is_current(user: Entry) -> bool:
    """Active Directory counts computers as persons."""
    flags = any(each.isdecimal() and int(each) & ACCOUNT_DISABLED for each in user.texts("userAccountControl"))
    locked = "true" in map(str.lower, user.texts("nsAccountLock"))
    return not (flags or locked or "computer" in user.texts("objectClass"))


def _plain(dn: str) -> str:
    """One entry's DN may be written in other cases, and with spaces after its commas."""
    try:
        return "".join(f"{name}={value}{separator}" for name, value, separator in parse_dn(dn, strip=True)).casefold()
    except LDAPException:
        return dn.casefold()
