"""Whether a message asks for a person."""

import re

LONGEST_REQUEST = 120

_SOMEONE = r"(?:a |an |the )?(?:real |live |actual )?(?:human(?: being| agent)?|person|agent|operator|representative)"
_WANTS_A_PERSON = (
    r"(?<![不别別])(?<![不别別][要用想必需])[转轉]接?(?:到|给)?人工(?!智能|成本)"
    r"|^\W*(?:请|麻烦|帮我|我[要想]|找|接|叫|个|一下)*(?:人工(?:客服|服务)?|真人(?:客服)?)[吧啊呀]?\W*$"
    rf"|(?:^|[.,!?] )(?:please |just |(?:can|could|may) (?:i|you)(?: please)? |let me |i(?: want| need|['’]d like"
    rf"| would like) to )*(?:(?:talk|speak|chat) (?:to|with)|(?:connect|transfer|put) me(?: through)? (?:to|with)"
    rf"|get me|i (?:want|need)) (?:{_SOMEONE}|someone|somebody)(?:,? (?:please|now))*\W*$"
    r"|^\W*(?:a )?(?:human(?: agent)?|real person|live agent)(?:,? please)?\W*$"
)


def wants_a_person(text: str) -> bool:
    return len(text) <= LONGEST_REQUEST and re.search(_WANTS_A_PERSON, text.lower(), re.MULTILINE) is not None


def says_more(request: str) -> bool:
    """Whether a request for a person has a clause besides the request itself."""
    clauses = re.findall(r"[^.,!?;。，！？；\n]+", request.lower())
    return sum(clause.strip() not in ("", "please", "thanks", "谢谢") for clause in clauses) > 1
