"""The categories, and the everyday things that belong to each."""

from functools import cache

from yizhan.core.wording import pattern
from yizhan.grammar.tokens import Span
from yizhan.plugin import Phrase

OTHER, INCOME = "other", "income"

NAMES = {
    "food": Phrase("food"),
    "transport": Phrase("transport"),
    "shopping": Phrase("shopping"),
    "home": Phrase("home"),
    "entertainment": Phrase("entertainment"),
    "medical": Phrase("medical"),
    "education": Phrase("education"),
    "travel": Phrase("travel"),
    "gifts": Phrase("gifts"),
    OTHER: Phrase("other"),
    INCOME: Phrase("income"),
}
_SYNONYMS = {
    "food": "吃 吃饭 吃的 吃喝 饮食 伙食 伙食费 餐费 食品 eating meals dining",
    "transport": "交通费 出行 通勤 transportation commuting",
    "shopping": "买东西",
    "home": "住房 居住 家居 housing household",
    "entertainment": "玩 fun",
    "medical": "健康 health healthcare",
    "education": "学习",
    "travel": "旅游",
    OTHER: "其它 misc",
}
_THINGS = {
    "food": """饭 餐 宵夜 夜宵 早点 外卖 食堂 咖啡 拿铁 美式 茶 饮料 可乐 雪碧 果汁 矿泉水 水 奶 豆浆 酒
        零食 水果 菜 面 面包 面条 粉 米线 粥 汤 饼 饼干 包子
        馒头 饺子 馄饨 油条 火锅 烧烤 串 麻辣烫 香锅 小吃 快餐 便当 汉堡 披萨 寿司 日料 沙拉 三明治 蛋 蛋糕
        甜品 点心 冰淇淋 雪糕 巧克力 糖 坚果 肉 鸡 鸭 鱼 虾 排骨
        牛排 海鲜 大米 食用油 调料 食材 苹果 香蕉 西瓜 草莓 橙子 橘子 葡萄 榴莲 芒果 瓜子 薯片 薯条 请客
        早饭 午饭 晚饭 中饭 早餐 午餐 晚餐 中餐 聚餐 聚会 下午茶 奶茶 酸奶 牛奶 啤酒 拉面 炒面 泡面 方便面 凉皮 煎饼
        烤肉 炸鸡 月饼
        粽子 蔬菜 鸡蛋 豆腐 土豆 西红柿 梨 桃 橘 樱桃 车厘子 蓝莓 米 伙食 零嘴 喜茶 全家
        oranges orange grapes berries pastry cookie sweets candy wrap falafel dumpling pho pint lager tequila whisky
        自助 星巴克 瑞幸 麦当劳 肯德基 必胜客 海底捞 蜜雪冰城 盒马 饿了么 美团
        breakfast lunch dinner brunch supper meal food snack coffee latte cappuccino espresso americano tea
        boba drink beer wine cocktail juice soda coke
        water milk bread egg fruit vegetable veggie meat chicken fish rice noodle ramen pasta pizza burger
        sushi sandwich salad taco burrito kebab curry
        soup steak cake dessert donut bagel croissant muffin chocolate chips fries smoothie apple banana
        cheese grocery groceries takeout takeaway restaurant
        cafe bakery pub bar canteen starbucks mcdonald's mcdonalds kfc doordash ice_cream uber_eats""",
    "transport": """打车 打的 的士 车 车费 车票 滴滴 地铁 公交 公交卡 交通卡 巴士 大巴 高铁 高铁票 动车
        火车票 机票 飞机 船票 轮渡 加油 油费 汽油 充电 停车 过路费 高速 路费 代驾 保养 车险
        地铁票 出租车 计程车 网约车 单车 共享单车 摩的 洗车 修车 停车费 高速费 车位费 捷运 etc
        taxi cab uber lyft didi bus metro subway tube tram train ferry flight airfare fare fuel gas petrol
        diesel parking toll bike scooter ride
        taxi_driver cab_driver train_ticket bus_ticket plane_ticket car_wash""",
    "shopping": """超市 便利店 商场 网购 淘宝 京东 拼多多 天猫 山姆 衣 衣服 外套 裤 裤子 裙 裙子 鞋 鞋子
        袜子 帽子 围巾 衬衫 t恤 羽绒服 包 化妆品 护肤品 口红 面膜 香水 手机 手机壳 电脑 耳机 键盘
        鼠标 充电器 充电宝 数据线 电池 手表 眼镜 伞 玩具 烟 鲜花 买花 猫粮 狗粮 猫砂 尿不湿 奶粉 理发 剪头发
        剪发 美甲 美容 快递 快递费 运费 邮费
        买东西 东西 帽 袜 衫 靴 卫衣 毛衣 内衣 背包 书包 行李箱 平板 相机 显示器 音箱 鼠标垫 杯子 水杯 台灯 洗面奶 花
        粮 宠物 剪头 烫头
        染发 拖鞋 香烟 快递 周边 首饰 项链
        sweater hoodie skirt trousers shorts scarf gloves backpack watch tablet camera monitor speaker lamp stamp
        diapers nappies manicure salon aldi lidl sainsburys shopping stuff
        supermarket amazon walmart costco target tesco ikea clothes clothing shoe sneaker boot shirt t-shirt
        jeans pants dress jacket coat sock hat bag
        makeup cosmetics perfume phone laptop headphone keyboard mouse charger cable battery batteries
        glasses umbrella toy flower cigarette haircut barber postage shipping""",
    "home": """押金 deposit 保险 房租 租金 房贷 水费 电费 水电 燃气 煤气 燃气费 煤气费 暖气费 取暖费 物业 物业费 网费
        宽带 话费 流量 日用品 用品 纸巾 卫生纸 洗衣液 洗发水 沐浴露 牙膏 牙刷 家具 家电 保洁 家政 维修 干洗 洗衣
        装修
        电话费 手机费 水电费 宽带费 社保 税 锅 被子 枕头 床 桌子 椅子 沙发 冰箱 洗衣机 空调 毛巾 垃圾袋 塑料袋 抽纸
        tax wifi sofa desk chair mattress towel soap electric heating daycare childcare
        insurance rent mortgage electricity utilities internet broadband laundry cleaning cleaner furniture
        repair plumber detergent shampoo toothpaste toiletries
        bill water_bill gas_bill phone_bill toilet_paper""",
    "entertainment": """电影 电影票 门票 演唱会 演出 话剧 展览 游戏 ktv 唱歌 会员 健身 健身房 健身卡 游泳
        瑜伽 球 按摩 足疗 桌游 剧本杀 密室 网吧 酒吧 彩票
        movie cinema film concert theatre theater museum game netflix spotify subscription membership gym yoga swimming
        bowling karaoke massage ticket""",
    "medical": (
        "药 看牙医 拔牙 药店 看病 医院 挂号 挂号费 门诊 体检 看牙 洗牙 补牙 牙医 疫苗 口罩 维生素 药费 medicine"
        " medication "
        "meds pharmacy prescription doctor dentist hospital clinic vitamin checkup therapy"
    ),
    "education": (
        "书 课 补课 书本 书籍 教材 学费 课程 网课 培训费 补习 报名费 文具 笔 本子 打印 复印 book textbook tuition"
        " course "
        "lesson stationery notebook pen printing"
    ),
    "travel": "酒店 住宿 住宿费 民宿 宾馆 房费 签证 纪念品 hotel hostel airbnb motel visa souvenir",
    "gifts": "红包 礼物 礼品 礼金 份子钱 随礼 捐款 压岁钱 小费 gift present donation charity tip",
}
_KINDS = """small medium large big double extra hot cold iced fresh frozen organic fried baked grilled roast used quick
    late early morning afternoon evening night weekend spring summer winter annual usual local express return running
    red white black green blue dark oat soy almond beef pork lamb bacon ham tuna salmon prawn seafood tofu bean potato
    tomato vegan bubble sparkling street fast junk gluten_free sugar_free duty_free flat_white
    thai chinese indian italian japanese korean mexican french greek turkish vietnamese costa pret
    work office team business client school family birthday wedding christmas holiday anniversary date
    airport station city car house kitchen garden bed baby kid dog cat pet vet protein hair eye dental cough
    sport tennis football mobile computer video music power energy council pass card fee charge fare supplies
    run shop store delivery and &
    大 中 小 冰 热 冷 凉 鲜 生 干 新 早 午 晚 夜 红 黄 白 黑 绿 青 酸 甜 麻 辣 香 咸
    烤 炸 炒 煎 蒸 煮 炖 卤 焖 烧 拌 烫 涮 盖浇 盖 牛 猪 羊 鹅 蟹 豆 椰 果 瓜 葱 蒜 椒 菇 腿 翅 排 丸 卷 堡 片 丝 块 条
    肠 夹 馍 糕 饺 汁 油 盐 酱 醋 杯 碗 盒 袋 桶 套 份 珍珠 柠檬 番茄 螺蛳 兰州 沙县 重庆 川 湘 粤 西 日式 韩式 港式
    儿童 宝宝 婴儿 男 女 猫 狗 生日 结婚 婚礼 满月 过年 春节 中秋 公司 部门 单位 学校 楼下 机场 车站 工作 加班 出差 团建
    运动 跑步 篮 足 羽毛 蓝牙 电动 电 汽 火 感冒 退烧 消炎 止咳 眼 牙 视频 音乐 年 月 店 馆 卡 票 券 费 钱
    修 寄 租 洗 换 加 办 续 补 配 拼 打 的"""
"""Words that only say which kind of thing it was, or where or when it was had."""
_ALSO_VERBS = frozenset(("book", "watch", "drink", "ride", "present", "charge", "pass", "run", "shop"))


NUMBERED = frozenset(
    [
        "公交",
        "巴士",
        "大巴",
        "高铁",
        "动车",
        "飞机",
        "游戏",
        "会员",
        "课程",
        "bus",
        "tram",
        "train",
        "flight",
        "ticket",
        "game",
        "lesson",
        "course",
        "book",
        "bill",
    ]
)
"""Things that go by a number, which is then no price."""
TIMED = frozenset(("dentist", "doctor", "flight", "train", "dinner", "haircut", "gym", "yoga", "movie", "cinema"))
"""Things that begin at an hour, so that the 7.30 beside one may be no price."""


@cache
def nouns() -> frozenset[str]:
    return frozenset(_things())


@cache
def _things() -> dict[str, str]:
    named = {
        word: category
        for category, name in NAMES.items()
        for word in (name.en, name.say("zh"))
        if category not in (OTHER, INCOME)
    }
    return named | {word.replace("_", " "): category for category, words in _THINGS.items() for word in words.split()}


@cache
def _everyday_words() -> frozenset[str]:
    return nouns() | {word.replace("_", " ") for word in _KINDS.split()}


def is_everyday(span: Span) -> bool:
    """Whether it has only the names of everyday things and their kinds. "Free coffee" and 库存可乐 say more."""
    if len(span) > 1 and span.tokens[0].word in _ALSO_VERBS:
        return False
    known, reached = _everyday_words(), {span.start}
    for start in range(span.start, span.end):
        for end in range(start + 1, min(start + 5, span.end) + 1) if start in reached else ():
            words = span.since(start).until(end).words
            if not known.isdisjoint((words, words.removesuffix("s"), words.removesuffix("es"))):
                reached.add(end)
    return span.end in reached


def named(text: str) -> str | None:
    """The category that this folded text is a name for."""
    return next(
        (key for key, name in NAMES.items() if text in (name.en, name.say("zh"), *_SYNONYMS.get(key, "").split())), None
    )


def of_last_word(text: str) -> str | None:
    """In both languages a phrase's last noun says what it is: 咖啡机 is not coffee, and nor is a coffee machine."""
    return _ending(text) or _ending(pattern(r"(?:钱|费| fees?)$").sub("", text))


def _ending(text: str) -> str | None:
    endings = (
        text[start:]
        for start in range(max(0, len(text) - 16), len(text))
        if not (text[start - 1 : start].isalpha() and text[start - 1 : start + 1].isascii())
    )
    for ending in endings:
        for form in (ending, ending.removesuffix("s"), ending.removesuffix("es")):
            if form in _things():
                return _things()[form]
    return None


def of(text: str) -> str | None:
    """The category of the last known thing in this folded text."""
    ends = [found.end() for found in pattern(r"[a-z'-]+|[^\x00-\x7f]").finditer(text)]
    return next(filter(None, (of_last_word(text[:end]) for end in reversed(ends))), None)
