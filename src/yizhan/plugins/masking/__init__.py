"""Hiding phone, ID and card numbers in messages."""

from yizhan.plugin import Context, Hooks, Phrase, Plugin


def setup(context: Context) -> Hooks:
    from yizhan.plugins.masking.config import PrivacySettings
    from yizhan.plugins.masking.service import mask

    return Hooks(masks=[lambda text: mask(text, context.settings().section(PrivacySettings).mask)])


PLUGIN = Plugin(
    name="masking",
    about=Phrase("Hiding phone, ID and card numbers in messages"),
    setup=setup,
    guards_access=True,
    config={"privacy": ".config:PrivacySettings"},
)
