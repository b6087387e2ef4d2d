"""Lends the sandbox the Python that runs Yizhan, read-only, for its spreadsheet, document and chart libraries."""

import sys
import sysconfig
from pathlib import Path

PREFIX = "/opt/python"
PYTHON = f"{PREFIX}/bin/python3"
ENVIRONMENT = {
    "MATPLOTLIBRC": f"{PREFIX}/matplotlibrc",
    "MPLCONFIGDIR": "/tmp/matplotlib",
    # Each thread reserves memory, and a machine with many cores would use up the sandbox's.
    "OPENBLAS_NUM_THREADS": "1",
}


def program() -> Path:
    return Path(sys.executable).resolve()


def mounts() -> dict[str, Path]:
    """By their place in the sandbox. Never a whole prefix: a virtual environment may share its folder with anything."""
    libraries = {Path(sys.base_prefix, "lib"), Path(sysconfig.get_path("stdlib")), program().parents[1] / "lib"}
    found = {str(path): path for path in (*sorted(libraries), program())}
    found[f"{PREFIX}/matplotlibrc"] = Path(__file__).with_name("matplotlibrc")
    if sys.prefix != sys.base_prefix:
        found[f"{PREFIX}/pyvenv.cfg"] = Path(sys.prefix, "pyvenv.cfg")
        packages = Path(sysconfig.get_path("purelib"))
        found[str(PREFIX / packages.relative_to(sys.prefix))] = packages
    return found
