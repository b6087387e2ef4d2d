"""Words that frame a question without being its subject, beyond the filler that search already drops.

A large collection shows by itself which words are common. Two pages cannot, so they are listed here.
"""

EMPTY = """
hi hello hey ok okay yes yeah sure bye goodbye cheers great cool so then also just really actually still again
it s t m d ll ve re don doesn didn isn may must one there here some anyone someone something anything but than
called name kind type sort exactly usually currently know upon itself themselves myself very such both either
while because whether regarding according besides within
的 地 得 了 着 过 是 在 有 和 与 及 或 或者 吧 哦 嗯 哈 啦 我 你 您 他 她 它 我们 你们 他们 咱们 我要 这
那 这个 那个 这些 那么 还有 被 由 于 为 都 又 还 也 就 才 再 要 会 能 想 该 可 可以 能否 能不能 可不可以 应该
需要 需 个 一个 一种 一下 叫 叫做 分别 属于 对 从 把 给 向 跟 做 弄 搞 中 其 之 所 不 没 没有 多 何 咋 样
时 时候 地方 一般 主要 到底 具体 一共 总共 大概 如果 的话 好 好的 收到 明白 知道 再见 早上好 晚上好 哈哈 哈哈哈 请
后 里 一 目前 现在
"""

LIGHT = """
get got take need want use make give go come find see put keep let allow entitle able work happen mean help try
bring provide require receive send offer look start like
policy rule process procedure step way information detail limit maximum max minimum amount number total rate
company staff employee people person everyone thing new other not no per each every all up out off over back
day week month year time hour date today now first after before during long often soon good most more less least
main major term part example consider describe say refer occur include become cause base locate involve between
through under around against without only same another
公司 员工 同事 单位 政策 规定 制度 流程 步骤 手续 办法 方式 方法 标准 要求 条件 情况 信息 内容 问题 相关 有关 关于
东西 材料 进行 办理 处理 操作 使用 提供 提交 获得 得到 享受 允许 找到 联系 支持 开始 最多 最少 至少 上限 额度 时间
每年 每月 每周 每天 去 来 到 上 下 用 发 交 看 说 问 找 拿 算 办 休
一年 一天 一次 一周 一个月 今天 今年 之后 以后 之前 以前
"""
"""They count, but a passage can answer without them."""

IRREGULAR = """
became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring built:build came:come
chose:choose chosen:choose children:child died:die drove:drive flew:fly forgot:forget forgotten:forget found:find
gave:give given:give grew:grow held:hold kept:keep known:know led:lead lost:lose made:make men:man met:meet paid:pay
ran:run said:say seen:see sent:send sold:sell spent:spend stole:steal stolen:steal taken:take taught:teach told:tell
took:take went:go women:woman won:win wore:wear worn:wear written:write wrote:write
"""
"""Forms that the stemmer does not bring together."""

ASKS_FOR_A_NUMBER = (
    r"\bhow (?:many|much|long|often|soon|old|far|frequently|early|late)\b(?! of)|\b(?:what|which) (?:time|year|date)\b"
    r"|\bwhen\b|什么时[候间]|啥时候|何时|多长时间|多久|多[大长高远重]|多少钱|哪一?[年天]"
    r"|(?:多少|(?<!茶)几(?![乎何]))(?:个月|小时|分钟|点钟|[个天日号点年月周次岁元块人位名种条座家套张份件台折楼]|公里|[万亿]?元|米)?"
)

ASKS_FOR_A_KIND = r"(?:(?<![为干])什么(?:样的)?|哪(?![里儿])一?[个些位种]?|何种)(?![是叫])(?=[\u3400-\u9fff])"

THEN = r"(?<!\w)那么?(?![个些里儿])"
"""It would run into the next word: 那年假 is not about "that year"."""

FOLLOWS_ON = (
    r"^\W*(?:and|also|then|what about|how about)\b|\b(?:it|that|them|those)\W*$"
    r"|^\W*(?:can|does|do|is|are|will) (?:it|they|that)\b|^\W*(?:那|还有|这个|它)|呢\W*$"
)
