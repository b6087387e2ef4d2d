import pytest

from yizhan.config.loading import ConfigError
from yizhan.config.redaction import mask, unmask
from yizhan.config.template import starter_config
from yizhan.core.secrets import Secrets

HIDDEN = [
    "token: SECRET",
    "a: {app_secret: 'SECRET', id: 1}",
    'models:\n  - api_keys: ["SECRET", SECRET2]  # two\n',
    "api_keys:\n- SECRET\n",
    'token: "${TOKEN:-SECRET}"',
    "token: |\n  SECRET\n  SECRET\nnext: 1\n",
    'token: "SECRET\n  SECRET"\nnext: 1\n',
    "name: &shared SECRET\ntoken: *shared\n",
    "name: 驿站😀\r\ntoken: !!str SECRET\r\n",
    "a:\n\u3000env:\n\u3000\u3000X: SECRET\n",
    "database: postgresql://me:SECRET@db/x",
    "base_url: https://me:SECRET@example.com",
    "base_url: https://example.com/v1?code=SECRET",
    "webhook_url: https://example.com/SECRET0123456789abcdef",
    "mcpServers: {a: {url: 'https://example.com/SECRET', headers: {X-Org: SECRET}, env: {PIN: SECRET}}}",
    "args: [--api-key, SECRET, --token=SECRET, 'Authorization: Bearer SECRET', SECRET0123456789abcdef]",
    "a: 1\n# token: SECRET\nb: 2  # 旧密码：SECRET\n#  - sk-SECRET0123456789abcdef\n",
    "reply: the code is known-SECRET  # was known-SECRET",
]
SHOWN = [
    starter_config("UTC", []),
    'token: "${TOKEN}"\ncontext_tokens: 4096\nkeywords: [a]\nreply: "# token: none"\napi_key:\n',
    "model: Qwen2-72B-Instruct-GPTQ-Int4\nargs: [-y, some-server]\n",
    "",
]


@pytest.fixture
def secrets():
    known = Secrets()
    known.add("known-SECRET")
    return known


@pytest.mark.parametrize("text", HIDDEN)
def test_a_secret_is_hidden_on_its_own_line_and_comes_back(text, secrets):
    masked = mask(text, secrets)
    assert "SECRET" not in masked.text
    assert masked.text.count("\n") == text.count("\n")
    plain = text.replace("\r", "").replace("\u3000", "  ")
    assert unmask(f"# new\n{masked.text}", masked, secrets) == f"# new\n{plain}"


@pytest.mark.parametrize("text", SHOWN)
def test_the_rest_is_shown(text, secrets):
    assert mask(text, secrets).text == text


@pytest.mark.parametrize(
    "edited", ["timezone: <secret-1>", "<secret-1>: 1", "# <secret-1>", "token: x<secret-1>", "token: <secret-2>"]
)
def test_a_marker_cannot_bring_its_secret_into_view(edited, secrets):
    with pytest.raises(ConfigError, match="line 1") as refused:
        unmask(edited, mask("token: 4417", secrets), secrets)
    assert "4417" not in str(refused.value)
