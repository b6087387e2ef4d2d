"""Homes that share a database, synced by hand."""

import shutil

import pytest

from yizhan.app.runtime import load_config
from yizhan.cluster.files import SharedFiles
from yizhan.config.home import Home
from yizhan.config.loading import ConfigError
from yizhan.core.secrets import Secrets
from yizhan.core.sharing import SharedFolder
from yizhan.db.locate import locate

pytestmark = pytest.mark.slow


class Machine:
    def __init__(self, folder, url, config):
        self.home = Home(folder)
        self.home.create()
        self.home.config_file.write_text(f"database: {url}\n{config}")
        self.settings = load_config(self.home, Secrets())
        self.files = SharedFiles(locate(folder, url, "main"), self.home, self.settings)
        self.flows = SharedFolder("flows", lambda: folder / "flows")
        self.people = SharedFolder("people", lambda: folder / "people", per_person=True)

    def sync(self):
        self.files.sync_all([self.flows, self.people])
        self.settings.reload()

    def write(self, path, text):
        (self.home.path / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home.path / path).write_text(text)

    def edit(self, old, new):
        text = self.home.config_file.read_text()
        assert old in text
        self.home.config_file.write_text(text.replace(old, new))

    def holds(self, folder):
        top = self.home.path / folder
        return {str(path.relative_to(top)): path.read_text() for path in top.rglob("*") if path.is_file()}

    def kept_configs(self):
        return [path.read_text() for path in self.home.path.glob("config.conflict-*")]


@pytest.fixture
def machine(url, tmp_path):
    made = []

    def new(config=""):
        made.append(Machine(tmp_path / str(len(made)), url, config))
        return made[-1]

    yield new
    for each in made:
        each.files.close()


def sync(*machines):
    for each in machines * 2:
        each.sync()


CONFIG = """\
web: {port: 1111, public_url: "https://bot.example.com"}
chat:
  merge_window: 1  # Seconds.
  drain: 10
models:
  - {name: main, base_url: "https://api.example.com", model: m, api_keys: ["${MODEL_KEY}"]}
"""


@pytest.fixture
def pair(machine, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "sk-PLUM-123456")
    new, first = machine("web: {port: 2222}\n"), machine(CONFIG)
    sync(new, first)
    return first, new


def test_a_new_machine_takes_all_but_the_keys_of_one_machine(pair, postgres, url):
    first, new = pair
    [(stored,)] = postgres.execute("SELECT convert_from(data, 'utf8') FROM yizhanfiles.files", url)

    assert new.settings().models == first.settings().models != ()
    assert (first.settings().web.port, new.settings().web.port) == (1111, 2222)
    assert new.settings().web.public_url == "https://bot.example.com" and new.settings().database
    assert "# Seconds." in new.home.config_file.read_text() and not new.kept_configs()
    assert "${MODEL_KEY}" in stored and not any(word in stored for word in ("PLUM", "postgresql", "1111"))


def test_edits_of_different_keys_are_both_kept(pair):
    first, second = pair
    first.edit("merge_window: 1", "merge_window: 2")
    second.edit("  drain: 10\n", "language: zh\n")
    sync(first, second)

    for each in pair:
        assert (each.settings().chat.merge_window, each.settings().language) == (2, "zh")
        assert "drain" not in each.home.config_file.read_text() and not each.kept_configs()


def test_of_two_edits_of_one_key_the_first_wins_and_the_other_is_kept(pair, caplog):
    first, second = pair
    first.edit("drain: 10", "drain: 11")
    second.edit("drain: 10", "drain: 12")
    sync(first, second)

    assert first.settings().chat.drain == second.settings().chat.drain == 11
    assert "drain: 12" in second.kept_configs()[0] and "config.conflict-" in caplog.text


@pytest.mark.parametrize("text", ["", "database: {url}\n", "database: {url}\nchat: {{drain: soon}}\n"])
def test_an_emptied_or_broken_config_does_not_spread(pair, url, text):
    first, second = pair
    second.home.config_file.write_text(text.format(url=url))
    sync(second, first)
    assert first.settings().chat.drain == second.settings().chat.drain == 10


def test_a_machine_with_a_config_of_its_own_does_not_change_the_cluster_by_joining(pair, machine):
    sync(third := machine("timezone: Europe/Paris\n"), *pair)
    assert "Paris" not in pair[0].home.config_file.read_text()
    assert third.settings().models and "Paris" in third.kept_configs()[0]


def test_a_machine_that_lacks_a_variable_says_which(pair, machine, monkeypatch):
    monkeypatch.delenv("MODEL_KEY")
    with pytest.raises(ConfigError, match=r"cluster's config.*MODEL_KEY is not set"):
        machine().files.sync_config()


def test_a_machine_that_was_down_catches_up_and_loses_nothing(machine):
    up, down = machine(), machine()
    for name in ("edited", "deleted/deep/file", "both", "rescued", "kind", "mine deleted"):
        up.write(f"flows/{name}", "old")
    up.write("flows/.hidden", "x")
    (up.home.path / "flows/edited").chmod(0o755)
    sync(up, down)
    for name in ("edited", "both", "新的"):
        up.write(f"flows/{name}", "up")
    shutil.rmtree(up.home.path / "flows/deleted")
    for name in ("rescued", "kind"):
        (up.home.path / "flows" / name).unlink()
    up.write("flows/kind/inside", "up")
    up.sync()
    down.write("flows/both", "down")
    down.write("flows/rescued", "down")
    (down.home.path / "flows/mine deleted").unlink()
    sync(down, up)

    held = down.holds("flows")
    assert held | {".hidden": "x"} == up.holds("flows")
    assert held.pop(next(name for name in held if name.startswith("both.conflict-"))) == "down"
    assert held == {"edited": "up", "both": "up", "新的": "up", "rescued": "down", "kind/inside": "up"}
    assert (down.home.path / "flows/edited").stat().st_mode & 0o100 and not (down.home.path / "flows/deleted").exists()


def test_removing_a_whole_folder_removes_workflows_but_not_a_persons_files(machine):
    first, second = machine(), machine()
    first.write("flows/a", "x")
    first.write("people/ada/a", "kept")
    sync(first, second)
    for folder in ("flows", "people"):
        shutil.rmtree(second.home.path / folder)
    second.files.sync(second.people.inside("ada"))
    sync(second, first)
    assert first.holds("flows") == {} and first.holds("people") == second.holds("people") == {"ada/a": "kept"}


def test_links_are_neither_copied_nor_followed(machine, tmp_path):
    first, second, outside = machine(), machine(), tmp_path / "outside"
    outside.mkdir()
    (outside / "private").write_text("kept")
    first.write("people/ada/out/private", "changed")
    second.write("people/ada/plain", "x")
    (second.home.path / "people/ada/out").symlink_to(outside)
    (second.home.path / "people/ada/leak").symlink_to(outside / "private")
    sync(first, second)

    assert (outside / "private").read_text() == "kept"
    assert first.holds("people/ada") == {"out/private": "changed", "plain": "x"}


def test_an_erasure_reaches_a_machine_that_was_down_with_changes_of_its_own(machine, postgres, url):
    up, down = machine(), machine()
    up.write("people/ada/PLUM", "PLUM")
    sync(up, down)
    down.write("people/ada/PLUM 2", "PLUM")
    up.files.erase(up.people.inside("ada"))
    sync(down, up)

    assert "PLUM" not in str([each.holds(folder) for each in (up, down) for folder in ("people", ".sync")])
    assert postgres.execute("TABLE yizhanfiles.files", url) == []
    down.write("people/ada/new", "x")
    down.files.sync(down.people.inside("ada"))
    up.sync()
    assert up.holds("people") == {"ada/new": "x"}
