"""A real OpenLDAP server."""

import os
import shutil
from contextlib import asynccontextmanager

import ldap3

from tests.support.programs import missing
from tests.support.servers import free_port, running

BASE, PASSWORD = "dc=example,dc=com", "ldap-secret-77"
ADMIN, READER, LIMITED = (f"cn={name},{BASE}" for name in ("admin", "reader", "limited"))
CONFIG = f"""
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/inetorgperson.schema
include /etc/ldap/schema/nis.schema
modulepath /usr/lib/ldap
moduleload back_mdb
database mdb
dbnosync
suffix "{BASE}"
rootdn "{ADMIN}"
rootpw {PASSWORD}
limits dn.exact="{LIMITED}" size=2
limits users size.prtotal=unlimited
"""


class Ldap:
    def __init__(self, url):
        self.url, self.admin = url, ldap3.Connection(url, ADMIN, PASSWORD, auto_bind=True, raise_exceptions=True)
        self.admin.add(BASE, ["dcObject", "organization"], {"o": "Example"})
        for account in (READER, LIMITED):
            self.admin.add(account, ["applicationProcess", "simpleSecurityObject"], {"userPassword": PASSWORD})

    def settings(self, **more):
        connection = {"url": self.url, "bind_dn": READER, "password": PASSWORD, "base_dn": BASE}
        return connection | {"identities": ["sim:{uid}"]} | more

    def add_person(self, uid, **attributes):
        self.admin.add(self.person(uid), "inetOrgPerson", {"cn": uid, "sn": uid, **attributes})

    def add_group(self, name, *members):
        self.admin.add(self.group(name), "groupOfNames", {"member": list(members)})

    def set_members(self, name, *members):
        self.admin.modify(self.group(name), {"member": [(ldap3.MODIFY_REPLACE, list(members))]})

    @staticmethod
    def person(uid):
        return f"uid={uid},{BASE}"

    @staticmethod
    def group(name):
        return f"cn={name},{BASE}"


@asynccontextmanager
async def slapd(folder):
    program = shutil.which("slapd", path=f"{os.environ['PATH']}:/usr/sbin") or missing("slapd is not installed")
    (folder / "slapd.conf").write_text(f"{CONFIG}directory {folder}\n")
    url = f"ldap://127.0.0.1:{(port := free_port())}"
    async with running([program, "-d", "0", "-f", str(folder / "slapd.conf"), "-h", url], port, folder / "log"):
        server = Ldap(url)
        yield server
        server.admin.unbind()
