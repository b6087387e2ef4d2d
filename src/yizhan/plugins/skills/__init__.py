"""Skills: instructions and scripts for the model."""

from yizhan.plugin import Page, Phrase, Plugin
from yizhan.search.tables import entries

PLUGIN = Plugin(
    name="skills",
    about=Phrase("Skills: instructions and scripts for the model"),
    setup=".hooks:setup",
    requires=["workspace"],
    config={"skills": ".config:SkillSettings"},
    tables=".tables",
    data_hooks=".data_hooks",
    cli={"skill": ".cli:app"},
    routes=".routes:router",
    pages=[
        Page(
            "skills",
            title=Phrase("Skills"),
            role="owner",
            group="behave",
            order=25,
            icon="M13 3L5 14h6l-1 7 8-11h-6z",
            topics=(entries.TOPIC,),
        )
    ],
)
