"""The console's bundle in the packages, and the check of its catalogues."""

import json
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.support.programs import need_program

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.slow


def build(target, source, into):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", target, "-d", into], cwd=source, check=True)
    return next(into.glob("*.whl" if target == "wheel" else "*.tar.gz"))


def test_the_sdist_holds_the_sources_and_a_wheel_made_from_it_only_the_bundle(tmp_path):
    need_program("node")
    with tarfile.open(build("sdist", ROOT, tmp_path)) as sdist:
        assert [name for name in sdist.getnames() if "/built/" in name or "node_modules" in name] == []
        sdist.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    (source / "node_modules").symlink_to(ROOT / "node_modules")

    names = zipfile.ZipFile(build("wheel", source, tmp_path)).namelist()
    built = {name.partition("static/built/")[2] for name in names}
    assert {"main.js", "main.css", "page/accounts.js", "page/widget.js", "public/yizhan.js", "licenses.txt"} <= built
    assert [name for name in names if "/console/" in name] == []


def test_the_check_of_words_finds_each_fault_and_a_third_language_is_only_files(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "src/yizhan/plugins").mkdir(parents=True)
    (locales := tmp_path / "src/yizhan/web/console/locales").mkdir(parents=True)
    code = 'import { t } from "#words"; t("Save"); t("Hi {who}", x); plural("{count} file", "{count} files", x);'
    (locales.parent / "page.tsx").write_text(code)
    (catalogue := locales / "pl.json").write_text('{"Hi {who}": "Hej {kto}", "Old": "Stary"}')

    def check(*options):
        command = [need_program("node"), "scripts/console-words.mjs", *options]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, done.stderr

    status, said = check()
    assert status == 1
    for fault in ('no translation of "Save"', 'nothing uses "Old"', 'the slots of "Hi {who}" differ', "not sorted"):
        assert fault in said
    assert check("--write")[0] == 1
    assert json.loads(catalogue.read_text()) == {"Hi {who}": "Hej {kto}", "Save": "", "{count} files": ""}

    files = {"one": "jeden plik", "few": "{count} pliki", "other": "{count} plików"}
    catalogue.write_text(json.dumps({"Hi {who}": "Hej {who}", "Save": "Zapisz", "{count} files": files}))
    assert check("--write") == check() == (0, "")
