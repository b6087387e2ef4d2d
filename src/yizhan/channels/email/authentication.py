"""Whether the operator's own server vouches for a mail's `From` (RFC 8601)."""

import re

from yizhan.core.frozen import frozen

_TOKEN = re.compile(r'\\.|[^\\"();\s]+|\s+|.', re.DOTALL)


@frozen
class Results:
    server: str
    checks: list[dict[str, str]]
    """Each begins with its method and result, as in {"dkim": "pass", "header.d": "example.com"}."""

    def verify(self, address: str) -> bool:
        """A pass for another domain proves nothing: anybody can have one."""
        domain = address.partition("@")[2]
        found = [(*next(iter(check.items())), check) for check in self.checks]
        if any(method == "dmarc" and result == "fail" for method, result, _ in found):
            return False
        return any(result == "pass" and _vouched(method, check) in (domain, address) for method, result, check in found)


def _vouched(method: str, check: dict[str, str]) -> str:
    """The domain, or for a sender who signed in to the server itself, the address."""
    if method == "auth":
        user = check.get("smtp.auth", "")
        return user if "@" in user else ""
    names = {"dmarc": ["header.from"], "dkim": ["header.d", "header.i"], "spf": ["smtp.mailfrom"]}.get(method, [])
    return next((check[name] for name in names if name in check), "").rpartition("@")[2]


def parse_results(header: str) -> Results:
    """Servers copy the sender's own words into comments and quoted strings, so nothing in those is read as a result."""
    kept, depth, quoted = [], 0, False
    for token in _TOKEN.findall(header.lower()):
        if quoted or (token == '"' and not depth):
            quoted ^= token == '"'
            kept.append("" if token == '"' else re.sub(r"[;=\s]", "_", token))
        elif token == "(" or depth:
            depth += (token == "(") - (token == ")")
            kept.append(" ")
        elif token == ")":
            return Results("", [])
        else:
            kept.append(token)
    if depth or quoted:
        return Results("", [])
    server, *clauses = "".join(kept).split(";")
    pairs = ([word.partition("=")[::2] for word in clause.split() if "=" in word] for clause in clauses)
    name = next(iter(server.split()), "")
    return Results("" if "=" in name else name, [dict(each) for each in pairs if each and len(dict(each)) == len(each)])
