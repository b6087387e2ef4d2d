"""Reads SKILL.md, as the Agent Skills format defines it, and says how a skill is shown to a model."""

import hashlib
import math
import re
import unicodedata
from pathlib import PurePosixPath
from typing import Any

from yizhan.config.bounded_yaml import NOT_YAML, bounded_yaml
from yizhan.plugin import Db, Phrase, Problem
from yizhan.plugins.skills import tables
from yizhan.plugins.skills.tables import Skill

SKILL_FILE = "SKILL.md"
LONGEST_NAME, LONGEST_DESCRIPTION, LONGEST_HEADER = 64, 1024, 16_000
LONGEST_SHOWN = 20_000
LONGEST_TOOL_NAME = 64
INTERPRETERS = {".py": "python3", ".sh": "bash", ".js": "node", ".mjs": "node"}
_HEADER_HELP = Phrase("Begin it with a line `---`, then `name:` and `description:` lines, then another `---`.")


def is_name(name: str) -> bool:
    return len(name) <= LONGEST_NAME and name == name.lower() and all(part.isalnum() for part in name.split("-"))


def parse(text: str) -> Skill:
    """Raises Problem. Keys that we have no use for, such as `license`, are passed over."""
    text = re.sub(r"\r\n?", "\n", text.replace("\0", ""))
    parts = re.fullmatch(r"[\s\ufeff]*---[^\S\n]*\n(.*?)^---[^\S\n]*$(.*)", text, re.DOTALL | re.MULTILINE)
    if parts is None or len(parts[1]) > LONGEST_HEADER:
        raise Problem(
            Phrase("{skill_file} has no header, or one that is far too long.", skill_file=SKILL_FILE),
            next_step=_HEADER_HELP,
        )
    header = _header(parts[1])
    metadata = header.get("metadata")
    ours = header | metadata if isinstance(metadata, dict) else header
    name, description = (
        unicodedata.normalize("NFKC", _text(header, "name")),
        " ".join(_text(header, "description").split()),
    )
    if not is_name(name):
        raise Problem(
            "{name!r} cannot be a skill's name.",
            next_step="Use up to {longest_name} lower-case letters, digits and single hyphens, as in weekly-report.",
            name=name[:80],
            longest_name=LONGEST_NAME,
        )
    # The format allows 1,024 characters, but published skills go beyond that. The header's limit bounds it.
    if not description:
        raise Problem(
            "The description of {name} is missing.", next_step="Say what it does and when to use it.", name=name
        )
    composable = _text(ours, "composable").lower() in ("true", "yes")
    return Skill(
        name,
        description,
        parts[2].strip(),
        _listed(ours, "keywords"),
        _listed(ours, "intents"),
        composable,
        _weight(ours),
    )


def tool_name(skill: Skill, script: str) -> str:
    """Providers take only 64 ASCII characters, so a digest keeps apart the names that had to be changed."""
    path = PurePosixPath(script)
    alone = sum(PurePosixPath(each).stem == path.stem for each in skill.scripts) == 1
    name = f"skill_{skill.name}_{path.stem if alone else script}"
    if len(name) <= LONGEST_TOOL_NAME and re.fullmatch(r"[\w-]+", name, re.ASCII):
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9-]+', '_', name)[: LONGEST_TOOL_NAME - 9]}_{digest}"


def shown(skill: Skill) -> str:
    lines = [skill.description, skill.instructions[:LONGEST_SHOWN]]
    if len(skill.instructions) > LONGEST_SHOWN:
        lines.append(f"[Cut here. The whole is in {SKILL_FILE}.]")
    if skill.author == tables.INSTALLED:
        lines.append("Read any of this skill's own files with the tool read_skill, giving `name` and `file`.")
    lines += [
        f"Run scripts/{script} with the tool {tool_name(skill, script)}, giving `arguments`, a list of strings."
        for script in skill.scripts
    ]
    return "\n".join(filter(None, lines))


def keep(db: Db, skill: Skill, now: float) -> Skill:
    return tables.put(db, skill, shown(skill), now)


def _header(text: str) -> dict[str, Any]:
    text = re.sub(r"[\u00a0\u3000]", " ", text)
    # A colon in an unquoted description is not YAML, but many published skills have one.
    folded = re.sub(r"^description:[ \t]+(?=[^\s\"'|>])", "description: >-\n  ", text, flags=re.MULTILINE)
    where = ""
    for attempt in (folded, text):
        try:
            header = bounded_yaml("base").load(attempt)
        except NOT_YAML as error:
            mark = getattr(error, "problem_mark", None)
            where = Phrase(" at its line {line}", line=mark.line + 1).en if mark else ""
        else:
            if isinstance(header, dict):
                return header
    raise Problem(
        Phrase(
            "The header of {skill_file} cannot be read as YAML keys{where:phrase}.", skill_file=SKILL_FILE, where=where
        ),
        next_step=_HEADER_HELP,
    )


def _text(header: dict[str, Any], key: str) -> str:
    value = header.get(key) or ""
    if not isinstance(value, str):
        raise Problem(
            "`{key}` in {skill_file} is not text.", next_step="Put its value in quotes.", key=key, skill_file=SKILL_FILE
        )
    return value.encode(errors="replace").decode().replace("\0", "").strip()


def _listed(header: dict[str, Any], key: str) -> tuple[str, ...]:
    given = header.get(key)
    words = (
        [_text({key: each}, key) for each in given]
        if isinstance(given, list)
        else re.split("[,，、]", _text(header, key))
    )
    return tuple(filter(None, map(str.strip, words)))


def _weight(header: dict[str, Any]) -> float:
    try:
        weight = float(_text(header, "weight") or 1)
    except ValueError:
        weight = math.nan
    if not math.isfinite(weight):
        raise Problem(
            "`weight` in {skill_file} is not a number.",
            next_step="Write one such as 1.5, or leave it out.",
            skill_file=SKILL_FILE,
        )
    return weight
