"""Where the browser finds each page's code."""

import json
from dataclasses import dataclass
from pathlib import Path

from yizhan.plugin_system.manifest import Page

STATIC = Path(__file__).with_name("static")
BUILT = STATIC / "built"
"""What scripts/build-console.mjs makes of the kernel's and the built-in plugins' `console` folders."""

_PUBLIC = {"preact": "preact", "preact/hooks": "hooks", "htm/preact": "htm", "yizhan": "yizhan"}
IMPORT_MAP = json.dumps({"imports": {name: f"/static/built/public/{file}.js" for name, file in _PUBLIC.items()}})
"""What the page of another package's plugin may import."""


@dataclass(frozen=True)
class PageFiles:
    module: str
    styles: list[str]
    notice: str | None
    """A module that is mounted on every page."""


def files_of(page: Page, plugin: str = "", folder: Path | None = None) -> PageFiles:
    """A plugin's own `static/NAME.js` if it has one, or else the page from the bundle."""
    notice = f"/static/built/notice/{page.name}.js" if (BUILT / "notice" / f"{page.name}.js").exists() else None
    if folder and (folder / "static" / f"{page.name}.js").exists():
        found, address = folder / "static", f"/static/plugins/{plugin}"
    else:
        found, address = BUILT / "page", "/static/built/page"
    styles = [f"{address}/{page.name}.css"] if (found / f"{page.name}.css").exists() else []
    return PageFiles(f"{address}/{page.name}.js", styles, notice)
