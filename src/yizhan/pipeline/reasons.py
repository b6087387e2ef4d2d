"""The common reasons of verdicts, in Chinese. A trace keeps the English, and a reason not listed is shown as it is."""

from yizhan.core.language import Language

CHINESE = {
    "the model answered": "由模型回答",
    "a passage matches the question, and is quoted": "引用了与问题相符的段落",
    "a keyword rule matched": "命中了关键词规则",
    "it was a pleasantry": "这是一句问候或客套话",
    "a first meeting": "初次见面",
    "a command was explained": "说明了命令的用法",
    "a request was dropped": "请求已取消",
    "there is no such command": "没有这个命令",
    "what was sent could not be read": "发来的内容无法读取",
    "memory had the answer": "记忆中有答案",
    "history was searched": "搜索了聊天记录",
    "it was a statement to remember": "这是一条要记住的信息",
    "it asked to remember something": "要求记住一件事",
    "it asked to forget something": "要求忘掉一件事",
    "the model found no answer": "模型没有找到答案",
    "no passage matches the question well enough": "没有与问题足够相符的段落",
    "nothing here can answer that": "这里没有能回答它的内容",
    "it said that the last answer was wrong": "指出上一个回答不对",
    "memory has no answer": "记忆中没有答案",
    "a tool call waits for approval": "工具调用在等待审批",
    "they asked for a person": "要求转人工",
    "they asked for a person, and nobody is set up": "要求转人工，但还没有安排人工服务",
    "the model handed it to staff": "模型把问题转给了同事",
    "a person has this chat, and the message was passed to them": "会话已由人工接手，消息已转达",
    "every reply in this chat is reviewed first": "这个会话的回复都要先经审核",
    "the turn failed, and waits for the operator as a dead letter": "处理失败，等待管理员查看",
    "it was said in a group, and not to us": "群里的这条消息不是对我说的",
    "it was not said to us, and the talk has moved on": "不是对我说的，而且话题已经过去",
    "it was not said to us, and we had nothing to add": "不是对我说的，我也没有要补充的",
    "it was not said to us, and we have had our share of the talk": "不是对我说的，而且我已经说得够多了",
    "it was said during sleeping hours": "当时是休息时间",
    "much the same remark has just been answered": "刚刚回复过相似的话",
    "it was a pleasantry that needs no reply": "这是一句不需要回复的客套话",
    "it was only a sticker": "只是一个表情",
    "the message was empty": "消息是空的",
    "it was stopped with /stop": "已用 /stop 停止",
    "its sender took it back": "消息已被撤回",
    "Yizhan is paused in this chat": "驿站在这个会话中已暂停",
    "a member of staff replied first": "同事已经先回复了",
    "the sender wrote faster than the rate limit allows": "发送速度超过了限制",
    "the sender is not on this channel's allow list": "发送者不在这个渠道的允许名单中",
    "the sender is blocked": "发送者已被屏蔽",
    "the message has a blocked word": "消息含有屏蔽词",
}
SEQUELS = {", so it was handed to staff": "，已转给同事", "; no model could be used": "；模型不可用"}
"""What the path adds to the end of a reason."""


def translate_reason(reason: str, language: Language) -> str:
    return (_in_chinese(reason) if language == "zh" else None) or reason


def _in_chinese(reason: str) -> str | None:
    for sequel, chinese in SEQUELS.items():
        if reason.endswith(sequel) and (start := _in_chinese(reason.removesuffix(sequel))):
            return start + chinese
    return CHINESE.get(reason)
