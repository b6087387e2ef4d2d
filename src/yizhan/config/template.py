"""The commented config that `yizhan init` writes."""

import json

from yizhan.core.json import Json

_EXAMPLE_MODEL = """\
# models:
#   - name: main
#     base_url: https://api.example.com/v1
#     model: the-model-name
#     api_keys: ["${MODEL_API_KEY}"]"""

_TEMPLATE = """\
# Yizhan's settings. Every key is optional, and a running server takes up changes by itself.
# ${{NAME}} stands for an environment variable: use that for secrets. `yizhan doctor` checks this file.

timezone: {timezone}

# For replies to commands and for notices, until a chat's own language is known.
# language: zh

# The web chat and the console. Keep the host on loopback unless a proxy with HTTPS stands in front.
web:
  host: 127.0.0.1
  port: 8080

# Chat models, in failover order: any OpenAI-compatible API. With none, Yizhan quotes your documents.
{models}

# Search by meaning as well as by keyword. The default models are downloaded on first use.
# embedding:
#   model: none

# chat:
#   merge_window: 1.0       # seconds to wait for the rest of a burst

# An identity is <channel id>:<platform user id>. The log shows it when someone is turned away.
# people:
#   owners: ["tg:42"]
#   groups:
#     hr: ["tg:42", "web:hana"]      # for `yizhan kb add FOLDER --audience hr`

# Questions that Yizhan cannot answer go to this group.
# handoff:
#   to: hr

# rules:
#   - {{match: exact, pattern: wifi, reply: "Guest-5G"}}

# A channel with no `allow` list lets in only owners.
# channels:
#   - id: tg
#     type: telegram
#     token: "${{TELEGRAM_TOKEN}}"
#     allow: ["*"]
"""


def starter_config(timezone: str, models: list[Json]) -> str:
    listed = ["models:"]
    for model in models:
        for place, (key, value) in enumerate(model.items()):
            listed.append(f"  {' ' if place else '-'} {key}: {json.dumps(value)}")
    return _TEMPLATE.format(timezone=timezone, models="\n".join(listed) if models else _EXAMPLE_MODEL)
