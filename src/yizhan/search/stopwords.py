"""The parts of a question that say nothing about its subject, as patterns over normalised text."""


def _english(*patterns: str) -> str:
    # `\b` would see no boundary between a word and the Chinese character beside it.
    return f"(?<![a-z0-9'])(?:{'|'.join(patterns)})(?![a-z0-9'])"


COURTESY = "|".join(
    [
        _english(
            r"^(?:hi|hello|hey|good (?:morning|afternoon|evening))(?: there| all| team| everyone)?",
            r"(?:could|can|would|will) (?:you|someone|anyone)(?: please| kindly)? "
            r"(?:tell me|let me know|explain|remind me|help me (?:find out|understand|with))(?: about)?",
            r"(?:do you|does anyone)(?: happen to)? know",
            r"i(?: would|'d) like to (?:know|ask)(?: about)?|i (?:want|need|wanted) to (?:know|ask)(?: about)?",
            r"i(?: was| am|'m)(?: just)? wondering|may i (?:ask|know)|can i ask|(?:just a |a )?quick question",
            r"sorry to (?:bother|trouble|disturb) you(?:,? but)?|excuse me|if you don't mind|by the way",
            r"(?:many )?thanks?(?: you)(?: (?:so|very) much)?(?: in advance)?|(?:many )?thanks(?: a lot| in advance)?",
            r"tell me(?: about)?|let me know|please|kindly|pls|plz|thx",
        ),
        "[你您]们?好[呀啊]?|大家好|哈喽|^在吗|不好意思|打扰(?:一下|您?了)|劳驾|拜托了?",
        "(?:非常感谢|谢谢|多谢)[你您]?[啦了啊哈]?|辛苦[你您]?[了啦]",
        # 请 is also the end of 申请 and 邀请, and the start of 请假.
        "(?:我?想|(?:麻烦|能不能|能否|可以|可不可以)[你您]?)?(?<![申邀聘宴])请(?:问|教)(?:一下|下)?",
        "(?:我?想|(?:麻烦|(?<![申邀聘宴])请|能不能|能否|可以|可不可以|能)[你您]?)"
        "(?:(?:帮我|帮忙)?(?:问|咨询|了解|查|看|说|介绍)(?:一下|下)|告诉我(?:一下)?|帮我|帮忙)",
        "帮我(?:查|看|问)(?:一下|下|查|看)?|(?:问|咨询)一下|我想(?:知道|问)|告诉我|[你您]知道|麻烦[你您]了?|麻烦了",
    ]
)

GRAMMAR = "|".join(
    [
        _english(
            "(?:what|which|who|whom|whose|when|where|why|how|that|there)(?:'s)?|many|much",
            "a|an|the|this|these|those|is|are|was|were|be|been|being|am|do|does|did|has|have|had",
            "can|could|would|should|will|shall|might|of|to|in|on|at|by|for|with|from|as|about|into|and|or|if",
            "i|i'm|i've|me|my|we|our|you|your|he|his|him|she|her|they|their|them|its|it's|any|some",
        ),
        "'s(?![a-z])",
        "[是有]?(?:为什么|什么时候|什么样|什么|怎么样|怎么办|怎么|怎样|如何|哪里|哪儿|哪一?[个些位种]?|多少|多久|啥|谁)",
        "是不是|有没有|是否|[吗呢呀啊嘛]",
    ]
)
