"""Spoken replies."""

from yizhan.plugin import Context, Hooks, Phrase, Plugin, ordered


def setup(context: Context) -> Hooks:
    from yizhan.plugins.tts.service import Speech

    speech = Speech(context)
    # Last, so that it speaks the words that are really sent.
    return Hooks(tools=[speech.tool()], reviewers=[ordered(900, speech.add_to_reply)])


PLUGIN = Plugin(
    name="tts",
    about=Phrase("Spoken replies"),
    setup=setup,
    config={"tts": ".config:SpeechSettings"},
)
