"""Picks the reader for a file, and says why when it cannot be read. Runs in the child process."""

from importlib import import_module
from pathlib import PurePosixPath

from yizhan.core.errors import Problem
from yizhan.documents.limits import ReadLimits
from yizhan.documents.outline import Outline
from yizhan.documents.passage import Passage

_MODULES = {".md": "markdown", ".markdown": "markdown", ".txt": "plain", "": "plain"}


def passages_of(name: str, data: bytes, limits: ReadLimits) -> tuple[Passage, ...]:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix not in _MODULES:
        raise Problem(f"{suffix} files cannot be read.", next_step="Save it as PDF, docx, xlsx or text.")
    outline = Outline()
    import_module(f"yizhan.documents.{_MODULES[suffix]}").read(data, outline)
    if not (passages := outline.passages()):
        raise Problem("The file has no text in it.", next_step="Check that it was saved in full, or remove it.")
    return passages
