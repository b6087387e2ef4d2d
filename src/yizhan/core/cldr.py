"""Unicode's locale data (CLDR), as far as `scripts/cldr.py` copies it when the package is built."""

import json
from functools import cache
from pathlib import Path
from typing import Literal


@cache
def cldr(table: Literal["places", "currencies", "languages", "plurals"]) -> dict[str, str]:
    """The first call reads the disk."""
    return dict(json.loads(Path(__file__).with_suffix(".json").read_bytes())[table])
