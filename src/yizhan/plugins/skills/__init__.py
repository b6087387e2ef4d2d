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
            group="automation",
            order=25,
            topics=(entries.TOPIC,),
        )
    ],
)
