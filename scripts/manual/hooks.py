"""MkDocs hooks, which add the generated reference and the repository's top-level pages to the site."""

import asyncio
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from scripts.manual import reference

ROOT = Path(__file__).parents[2]
TOP_LEVEL = ("CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md")
KEYS_STYLE = ".md-typeset code.key { white-space: nowrap; }"
"""The theme would break a config key in the middle of a word."""


def on_files(files: Files, config: MkDocsConfig) -> None:
    copied = {name: (ROOT / name).read_text(encoding="utf-8").replace("](docs/", "](") for name in TOP_LEVEL}
    for path, text in (copied | asyncio.run(reference.pages()) | {"reference/keys.css": KEYS_STYLE}).items():
        files.append(File.generated(config, path, content=text))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Links are written to work in the repository, where the reference is one page that says how to build it."""
    markdown = re.sub(rf"\.\./({'|'.join(TOP_LEVEL)})", r"\1", markdown)
    markdown = re.sub(r"reference\.md#(config|commands|api)\)", r"reference/\1.md)", markdown)
    if page.file.src_uri == "reference.md":
        markdown = re.sub(r"^## (\w+)$", lambda m: f"## [{m[1]}](reference/{m[1].lower()}.md)", markdown, flags=re.M)
    return markdown
