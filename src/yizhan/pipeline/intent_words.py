"""The built-in intents. Phrases are separated by commas, and Chinese is in simplified script."""

WORDS = {
    "social.thanks": "thanks, thank you, thank u, thankyou, thx, thanx, ty, tysm, cheers, appreciated, appreciate it,"
    " that helps, that helped, helpful, 谢, 感谢, 多谢, 感激, 辛苦, 麻烦你了, 有劳, 3q, 帮大忙, 🙏",
    "social.goodbye": "bye, goodbye, see you, see ya, good night, goodnight, talk later, take care, have a nice day,"
    " have a good day, that's all, 再见, 拜拜, 晚安, 回见, 回头聊, 下次聊, 先这样, 没事了, 没问题了, 没有问题了",
    "social.greeting": "hi, hello, hey, hiya, howdy, good morning, morning, good afternoon, good evening,"
    " how are you, are you there, anyone there, 你好, 您好, 你好吗, 大家好, 嗨, 哈喽, 早, 早安, 早上好, 上午好,"
    " 中午好, 下午好, 晚上好, 在吗, 在么, 在不在, 有人吗, 👋",
    "social.praise": "great, nice, cool, awesome, perfect, brilliant, excellent, amazing, good job, well done,"
    " you're the best, 棒, 厉害, 赞, 不错, 给力, 靠谱, 完美, 666, 👍, 👏, ❤",
    "social.apology": "sorry, my bad, never mind, nevermind, no worries, 抱歉, 对不起, 不好意思, 打扰, 没关系, 算了",
    "social.laughter": "haha, hahaha, hehe, lol, lmao, 哈, 呵呵, 嘿嘿, 嘻嘻, 笑死, 😂, 🤣, 😄, 😊, 🙂",
    "social.acknowledge": "ok, okay, k, kk, got it, i see, understood, noted, sure, alright, all right, fine, good,"
    " yes, yeah, yep, no, nope, will do, sounds good, makes sense, no problem, 好, 好的, 好滴, 好嘞, 行, 嗯, 哦, 噢,"
    " 收到, 明白, 了解, 知道, 懂了, 清楚了, 可以, 是的, 对, 没问题, 不用了, 👌",
    "action.query": "find, search, look up, show, list, check, what, when, where, who, which, how,"
    " 查, 搜, 找, 看看, 什么, 多少, 哪, 谁, 怎么, 如何",
    "action.execute": "create, add, delete, remove, cancel, update, change, book, submit, run,"
    " 创建, 新建, 添加, 删除, 取消, 修改, 预订, 提交, 执行, 安排",
    "action.analyze": "analyse, analyze, summarise, summarize, compare, explain, 分析, 总结, 汇总, 对比, 统计, 解释",
    "action.communicate": "send, tell, notify, forward, reply, 发送, 发给, 告诉, 通知, 转发, 回复",
    "action.media": "upload, download, draw, transcribe, 上传, 下载, 画, 转写",
    "action.monitor": "watch, monitor, track, keep an eye, 监控, 盯着, 跟踪",
    "action.subscribe": "subscribe, unsubscribe, every day, every week, daily, weekly, 订阅, 退订, 每天, 每周",
    "domain.weather": "weather, forecast, rain, temperature, 天气, 气温, 下雨",
    "domain.web": "news, website, online, google, 新闻, 网页, 网站, 上网",
    "domain.calendar": "calendar, meeting, appointment, agenda, schedule, 日程, 日历, 会议, 开会",
    "domain.todo": "todo, to do list, task, deadline, 待办, 任务, 截止",
    "domain.contacts": "contact, phone number, colleague, department, 联系人, 通讯录, 同事, 部门, 组织架构",
    "domain.documents": "document, doc, wiki, handbook, policy, spreadsheet, 文档, 知识库, 手册, 制度, 表格",
    "domain.approval": "approval, approve, reimbursement, 审批, 报销",
    "domain.attendance": "attendance, clock in, overtime, annual leave, sick leave, 考勤, 打卡, 加班, 请假, 年假",
    "domain.messages": "unread, chat history, message, 未读, 聊天记录, 消息",
    "domain.minutes": "meeting notes, meeting minutes, transcript, 纪要, 会议记录",
    "domain.stocks": "stock, share price, 股票, 股价, 行情",
}

FILLER = (
    "a lot, so much, very much, very, so, many, really, again, all, everyone, there, then, oh, ah, well, and, mate,"
    " much, that's, that is, for your help, for the help, for that, for now, yizhan,"
    " 了, 啦, 啊, 呀, 哟, 哈, 呢, 吧, 咯, 喔, 你, 您, 我, 那, 太, 真, 很, 非常, 十分,"
    " 大家, 老师, 亲, 的帮助, 的解答, 驿站"
)
"""May stand beside a social phrase without making the message a request."""

TRADITIONAL = "謝煩勞幫見頭這樣沒問題嗎麼嘍讚厲錯給譜對擾關係瞭務們師驛"
SIMPLIFIED = "谢烦劳帮见头这样没问题吗么喽赞厉错给谱对扰关系了务们师驿"
"""Enough for the social phrases, so that "謝謝" loads no dictionary."""
