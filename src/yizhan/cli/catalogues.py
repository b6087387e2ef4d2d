"""For translators: `python -m yizhan.cli.catalogues [--language fr] [FOLDER ...]` brings catalogues up to date.

It reads the messages from the source, adds the missing ones with an empty translation, and drops the unused ones.
"""

import argparse
import ast
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from string import Formatter

from yizhan.core.catalogues import ENGLISH, catalogue, languages
from yizhan.core.stored_text import CONTEXT

ROOT = Path(__file__).parent.parent
MOST_SHOWN = 20
FOR_MODELS = {"ToolError"}
"""A model reads these, so they stay in English."""


def packages() -> list[Path]:
    """Yizhan's own folders that may have catalogues. The command line is in English."""
    found = [each.parent for each in (*ROOT.glob("*/__init__.py"), *ROOT.glob("plugins/*/__init__.py"))]
    return sorted(each for each in found if each.name not in ("cli", "plugins"))


@cache
def _modules(folder: Path) -> list[ast.Module]:
    files = (
        file for file in sorted(folder.rglob("*.py")) if not {"cli", "cli.py"} & set(file.relative_to(folder).parts)
    )
    return [ast.parse(file.read_bytes()) for file in files]


def _name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


@cache
def _classes() -> list[ast.ClassDef]:
    return [node for each in packages() for module in _modules(each) for node in _classes_in(module)]


def _classes_in(module: ast.Module) -> list[ast.ClassDef]:
    return [node for node in module.body if isinstance(node, ast.ClassDef)]


def problem_names(folder: Path) -> set[str]:
    """Problem, and the kinds of it that people read."""
    classes = [*_classes(), *(node for module in _modules(folder) for node in _classes_in(module))]
    names = {"Problem", "PublicError"}
    while more := {each.name for each in classes if names & set(map(_name, each.bases))} - names - FOR_MODELS:
        names |= more
    return names


@cache
def _worded_by_themselves() -> set[str]:
    """The classes whose first argument is a slot of their own message, and not the message."""
    methods = [(kind.name, each) for kind in _classes() for each in kind.body if isinstance(each, ast.FunctionDef)]
    inits = [(name, each.args.posonlyargs + each.args.args) for name, each in methods if each.name == "__init__"]
    return {name for name, arguments in inits if "what" not in [each.arg for each in arguments[:2]]}


def _texts(node: ast.expr) -> Iterator[str]:
    match node:
        case ast.Constant(str(text)) if text:
            yield text
        case ast.IfExp(_, one, other) | ast.BoolOp(_, [one, other]):
            yield from (*_texts(one), *_texts(other))


def worded_arguments(module: ast.Module, problems: set[str]) -> Iterator[tuple[ast.Call, ast.expr]]:
    """Each argument that people read, with its call."""
    kinds = [each for each in _classes_in(module) if each.name in problems]
    inits = {call for kind in kinds for call in ast.walk(kind) if isinstance(call, ast.Call)}
    raised = problems - _worded_by_themselves()
    for call in ast.walk(module):
        if not isinstance(call, ast.Call):
            continue
        name = _name(call.func)
        if name == "Phrase" or name in raised or (name == "__init__" and call in inits):
            worded = [*call.args[:1], *(each.value for each in call.keywords if each.arg == "next_step")]
            yield from ((call, each) for each in worded)
        elif name == "HTTPException":
            yield from ((call, each) for each in call.args[1:2])


def _audited_routes(module: ast.Module) -> Iterator[str]:
    for route in (each for each in module.body if isinstance(each, ast.AsyncFunctionDef)):
        marks = {_name(each.func if isinstance(each, ast.Call) else each) for each in route.decorator_list}
        roles = {_name(each.annotation) for each in route.args.args if each.annotation}
        if marks & {"post", "put", "patch", "delete"} and "unaudited" not in marks and "Anyone" not in roles:
            yield route.name


def _tool_descriptions(module: ast.Module) -> Iterator[str]:
    """The docstrings of functions marked `@tool(...)`, or with a variant of it such as `@browser_tool(...)`."""
    for function in (each for each in ast.walk(module) if isinstance(each, ast.AsyncFunctionDef)):
        marks = (_name(each.func) for each in function.decorator_list if isinstance(each, ast.Call))
        if any(mark.endswith("tool") for mark in marks) and (text := ast.get_docstring(function)):
            yield " ".join(text.split())


def messages(folder: Path) -> set[str]:
    keys, problems = set(), problem_names(folder)
    for module in _modules(folder):
        for call, argument in worded_arguments(module, problems):
            contexts = [text for each in call.keywords if each.arg == "context" for text in _texts(each.value)]
            keys |= {CONTEXT.join([text, *contexts]) for text in _texts(argument)}
        keys |= {f"{name.replace('_', ' ')}{CONTEXT}audit log" for name in _audited_routes(module)}
        keys |= {f"{text}{CONTEXT}tool" for text in _tool_descriptions(module)}
    return keys


def slots(text: str) -> set[str]:
    try:
        return {name for _, name, _, _ in Formatter().parse(text) if name is not None}
    except ValueError:
        return set()


def read(folder: Path, language: str) -> dict[str, str]:
    file = folder / "locales" / f"{language}.json"
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def faults(keys: Iterable[str], entries: Mapping[str, str]) -> list[str]:
    keys = set(keys)
    return [
        *(f"not translated: {key!r}" for key in sorted(keys) if not entries.get(key)),
        *(f"not used: {key!r}" for key in entries if key not in keys),
        *(f"other slots: {key!r}" for key, text in entries.items() if text and slots(text) != slots(key)),
    ]


def update(folder: Path, keys: set[str], language: str) -> list[str]:
    """Returns what is left for the translator. What another package has translated already is copied."""
    old, elsewhere = read(folder, language), catalogue(language)
    entries = {key: old.get(key) or elsewhere.get(key, "") for key in sorted(keys)}
    file = folder / "locales" / f"{language}.json"
    if entries:
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(entries, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")
    else:
        file.unlink(missing_ok=True)
    return [f"{file}: {fault}" for fault in faults(keys, entries)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="packages or plugins; by default, all of Yizhan's")
    parser.add_argument("--language", help="by default, every language that has a catalogue")
    parser.add_argument("--into", type=Path, help="a home, to get one catalogue of all the messages")
    asked = parser.parse_args()
    for language in [asked.language] if asked.language else sorted(set(languages()) - {ENGLISH}):
        catalogue(language)  # Read before any file changes, so that a message that has moved keeps its translation.
        keys = {folder: messages(folder) for folder in asked.folders or packages()}
        if asked.into:
            keys = {asked.into: set().union(*keys.values())}
        for folder in keys:
            left = update(folder, keys[folder], language)
            for fault in left[:MOST_SHOWN]:
                print(fault)
            if len(left) > MOST_SHOWN:
                print(f"...and {len(left) - MOST_SHOWN:,} more in that file.")


if __name__ == "__main__":
    main()
