import re

import pytest

from yizhan.app.runtime import load_config
from yizhan.config.editing import edit_config, set_keys
from yizhan.config.home import Home
from yizhan.config.loading import ConfigError
from yizhan.config.template import starter_config
from yizhan.core.secrets import Secrets
from yizhan.models.presets import PRESETS
from yizhan.plugins.rules.config import Rules

GOOD = """\
# 公司的配置
timezone: Asia/Tokyo
people:
  owners: ["tg:42"]
channels:
  - id: tg
    type: telegram
    token: "123:${TOKEN}"   # from the environment
    allow: [42, 0123]
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "very-secret")

    def run(content, secrets=None):
        home = Home(tmp_path)
        home.create()
        home.config_file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(home, secrets or Secrets())

    return run


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.encode("gbk"),
        GOOD.replace("\n", "\r\n"),
        GOOD.replace("  ", "\u00a0\u00a0", 1),
        GOOD + "models:\nchat:\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, content):
    secrets = Secrets()
    settings = load(content, secrets)()
    assert (settings.timezone, settings.people.owners) == ("Asia/Tokyo", ("tg:42",))
    assert settings.channels[0].allow == ("42", "0123")
    assert secrets.scrub("/bot123:very-secret/") == "/bot[secret]/"


@pytest.mark.parametrize(
    ("wrong", "right", "said"),
    [
        ("timezone", "timezon", "line 2: timezon: there is no such key. The nearest is `timezone`"),
        ("owners", "owner", "line 4: people.owner: there is no such key. The nearest is `owners`"),
        ("allow", "alow", "line 9: channels.0.alow: there is no such key. The nearest is `allow`"),
        ("token", "tokn", "line 8: channels.0.tokn: there is no such key. The nearest is `token`"),
        ("telegram", "telegraph", "line 7: channels.0.type: There is no channel type 'telegraph'. Use one of: tele"),
        ("Asia/Tokyo", "Tokyo", "line 2: timezone: there is no time zone 'Tokyo'"),
        ("${TOKEN}", "${NOT_SET}", "line 8: channels.0.token: the environment variable NOT_SET is not set"),
        ('["tg:42"]', '"tg:42"', "line 4: people.owners: this must be a list"),
        ('"tg:42"', "42", 'line 4: people.owners.0: write it as "<channel id>:<platform id>"'),
        ("  owners", "\towners", "line 4: "),
        ("id: tg", "id: web", "the channel id 'web' is already taken"),
        ("    allow", "    token: also-very-secret\n    allow", 'line 9: found duplicate key "token"'),
        ("channels:", "people: {}\nchannels:", '"people". A key may appear only once: merge'),
    ],
)
def test_a_mistake_is_named_with_its_line(load, wrong, right, said):
    with pytest.raises(ConfigError) as raised:
        load(GOOD.replace(wrong, right))
    assert said in str(raised.value) and "very-secret" not in str(raised.value)


def test_aliases_cannot_blow_up(load):
    lines = ["a0: &a0 [x, x]"] + [f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 40)]
    with pytest.raises(ConfigError, match="too large"):
        load("\n".join(lines))


def test_an_edit_keeps_comments_and_variables_and_a_bad_one_writes_nothing(load):
    config = load(GOOD)
    edit_config(config, lambda document: set_keys(document, {"chat.merge_window": 3, "timezone": None}))
    written = config.path.read_text(encoding="utf-8")
    with pytest.raises(ConfigError, match="merge_window"):
        edit_config(config, lambda document: set_keys(document, {"chat.merge_window": -1}))

    assert config.reload() and (config().chat.merge_window, config().timezone) == (3, "UTC")
    assert config.path.read_text(encoding="utf-8") == written
    assert "# from the environment" in written and "${TOKEN}" in written and "very-secret" not in written


@pytest.fixture
def with_variables(monkeypatch):
    def set_all(text):
        for name in re.findall(r"\$\{(\w+)", text):
            # Long enough for every platform's key, and shaped like a Telegram token where it must be.
            monkeypatch.setenv(name, "123456:abcdef" if "TELEGRAM" in name else "a" * 43)
        return text

    return set_all


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_the_starter_config_is_valid_with_each_preset(load, with_variables, preset):
    assert load(with_variables(starter_config("UTC", [preset.settings()])))().models[0].model == preset.model


def test_the_starter_configs_examples_are_valid_once_uncommented(load, with_variables):
    text = re.sub(r"^# (?=[a-z]+:$|  )", "", starter_config("UTC", []), flags=re.MULTILINE)
    settings = load(with_variables(text))()
    assert settings.channels[0].id == "tg" and settings.models[0].name == "main" and settings.section(Rules).root


async def test_the_doctor_names_identities_that_match_nobody(product):
    product.configure(people={"groups": {"hr": ["web:Ada", "web:ada"]}}, screening={"block": [{"person": "web:eve"}]})
    await product.call("account", "add", "ada")
    assert "web:Ada, web:eve." in " ".join((await product.call("doctor")).out.split())


def test_a_zero_reaches_a_provider_as_a_number(load):
    settings = load("models: [{base_url: 'http://localhost/v1', model: m, extra_body: {temperature: 0, seed: 7}}]")()
    assert settings.models[0].extra_body == {"temperature": 0, "seed": 7}


def test_null_means_never_or_for_ever_where_a_key_allows_it_and_the_default_elsewhere(load):
    settings = load("backup: {every_hours: null, keep: null}\nretention:\n  traces: ~\nchat:\n")()
    assert (settings.backup.every_hours, settings.backup.keep) == (None, 7)
    assert (settings.retention.traces, settings.retention.audit) == (None, 400)
