"""Skills on disk, and which of them a turn was given."""

import re


def skill_text(name, description="Does a thing.", body="", **metadata):
    extra = "".join(f'  {key}: "{value}"\n' for key, value in metadata.items())
    return f"---\nname: {name}\ndescription: {description}\nmetadata:\n{extra}---\n{body}\n"


def write_skill(top, name, *described, files=None, **metadata):
    for path, text in {"SKILL.md": skill_text(name, *described, **metadata), **(files or {})}.items():
        (top / name / path).parent.mkdir(parents=True, exist_ok=True)
        (top / name / path).write_text(text, encoding="utf-8")
    return top / name


async def activated(world, speaker, text, **where):
    """The names of the skills that came with this message."""
    await speaker.asks(text, **where)
    return re.findall(r"^Recalled from skills \((.*?)\)", world.model.requests[-1].user_text, re.MULTILINE)
