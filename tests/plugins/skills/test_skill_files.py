"""Reading SKILL.md, ranking, and installing."""

import itertools
import os
import stat
import subprocess
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pytest

from tests.support.programs import need_program
from tests.support.skills import skill_text, write_skill
from yizhan.core.errors import Problem
from yizhan.plugins.skills import cloning
from yizhan.plugins.skills.choosing import Match, choose
from yizhan.plugins.skills.folder import read_skill_file
from yizhan.plugins.skills.format import tool_name
from yizhan.plugins.skills.installing import install, uninstall
from yizhan.plugins.skills.tables import Skill

PLAIN = "---\nname: pdf-forms\ndescription: 填写表格 Use when: a form is given\n---\n# Steps\n\n---\nFill it."


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("description: ", "license: MIT\ndescription: >\n  ").replace(" a form", "\n  a form").encode(),
        ("\n" + PLAIN.replace("---\nname", "--- \nname").replace("填", '"填').replace("given", 'given"')).encode(),
    ],
)
def test_skill_md_is_read_however_it_was_saved(data):
    assert read_skill_file(data) == Skill("pdf-forms", "填写表格 Use when: a form is given", "# Steps\n\n---\nFill it.")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("# Just Markdown", "no header"),
        ("---\n- a list\n---\n", "YAML keys"),
        ("---\nname: a\n  b: [\n---\n", "line 2"),
        (skill_text("../up"), "cannot be a skill's name"),
        (skill_text("Two--Words"), "cannot be a skill's name"),
        (skill_text("[a, b]"), "not text"),
        ("---\nname: a\n---\n", "description of a is missing"),
        (skill_text("a", "x" * 20_000), "far too long"),
        (skill_text("a", weight="nan"), "not a number"),
    ],
)
def test_a_bad_skill_md_says_what_is_wrong(text, complaint):
    with pytest.raises(Problem, match=complaint):
        read_skill_file(text.encode())


def test_a_description_longer_than_the_format_allows_is_kept_whole():
    description = "Use it for spreadsheets. " * 80 + "Never for slides."
    assert read_skill_file(skill_text("sheets", description).encode()).description == description


def test_scripts_get_distinct_names_that_providers_accept():
    every = [Skill(name, scripts=("a.py", "a.sh", "b c.py")) for name in ("周报", "月报", "x" * 64)]
    names = [tool_name(skill, script) for skill in every for script in skill.scripts]

    assert len(set(names)) == 9 and all(name.isascii() and len(name) <= 64 and " " not in name for name in names)


def test_ties_go_by_weight_then_action_then_name_in_whatever_order_they_come():
    def winners(*found):
        return {tuple(skill.name for skill in choose(order)) for order in itertools.permutations(found)}

    a, b, fitting = Match(Skill("a"), 0.7, 0), Match(Skill("b"), 0.703, 0), Match(Skill("fitting"), 0.7, 1)
    heavy = Match(Skill("heavy", weight=2), 0.699, 0)
    near, far = (
        Match(Skill(name, composable=True, weight=9), score, 0) for name, score in (("near", 0.6), ("far", 0.5))
    )
    assert winners(a, b) == {("a",)}
    assert winners(a, b, fitting) == {("fitting",)}
    assert winners(b, fitting, heavy, near, far) == {("heavy", "near")}


def zipped(path, members):
    with ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return str(path)


def repository(folder):
    git = [need_program("git"), "-C", str(folder), "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add skills"]):
        subprocess.run([*git, *words], check=True)
    return folder.as_uri()


def files_in(top):
    return sorted(str(path.relative_to(top)) for path in top.rglob("*") if not path.is_dir())


@pytest.mark.slow
def test_skills_are_installed_from_a_folder_a_zip_and_git(tmp_path):
    top, many = tmp_path / "installed", tmp_path / "many"
    write_skill(many / "skills", "one", files={"scripts/old.py": ""})
    write_skill(many / "skills", "two")
    write_skill(many, "unfinished", "")
    (many / "README.md").symlink_to("skills/one/SKILL.md")
    url = repository(many)

    with pytest.raises(Problem, match=r"unfinished/SKILL\.md"):
        install(url, top)
    assert install(url, top, ["one"]) == ["one"]
    assert files_in(top) == ["one/SKILL.md", "one/scripts/old.py"]
    assert install(str(many / "skills/two"), top) == ["two"]
    assert install(zipped(tmp_path / "a.zip", {"x-main\\SKILL.md": skill_text("one"), "x-main/new.md": ""}), top) == [
        "one"
    ]
    uninstall("two", top)
    assert files_in(top) == ["one/SKILL.md", "one/new.md"]


@pytest.mark.parametrize(("count", "cause"), [(2, "would install over"), (6, "holds over")])
def test_the_limit_on_size_is_for_all_the_skills_of_a_zip(tmp_path, count, cause):
    with ZipFile(tmp_path / "a.zip", "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name in (f"skill-{n}" for n in range(count)):
            archive.writestr(f"{name}/SKILL.md", skill_text(name))
            archive.writestr(f"{name}/zeros", bytes(45 * 2**20))
    with pytest.raises(Problem, match=cause):
        install(str(tmp_path / "a.zip"), tmp_path / "installed")
    assert files_in(tmp_path / "installed") == []


@pytest.mark.slow
@pytest.mark.parametrize("size", [2**21, 0], ids=["a large download", "a small one that unpacks large"])
def test_a_clone_is_bounded(tmp_path, monkeypatch, size):
    monkeypatch.setattr(cloning, "SOURCE_BYTES", 2**20)
    write_skill(tmp_path / "source", "one")
    (tmp_path / "source/large").write_bytes(os.urandom(size) or bytes(2**21))
    with pytest.raises(Problem, match=r"holds over .* 1 MiB"):
        cloning.clone(repository(tmp_path / "source"), tmp_path / "clone")
    assert not (tmp_path / "clone/large").exists()


@pytest.mark.slow
def test_nothing_is_installed_from_a_source_that_reaches_outside(tmp_path):
    top, good, link = (
        tmp_path / "installed",
        {"a/SKILL.md": skill_text("a"), "b/SKILL.md": skill_text("b")},
        ZipInfo("b/link"),
    )
    link.external_attr = stat.S_IFLNK << 16
    (tmp_path / "secret").write_text("key")
    linked = write_skill(tmp_path, "linked")
    (linked / "notes").symlink_to(tmp_path)
    sources = {
        zipped(tmp_path / "1.zip", good | {"a/../../escaped": ""}): "outside",
        zipped(tmp_path / "2.zip", good | {f"{tmp_path}/escaped": ""}): "outside",
        zipped(tmp_path / "3.zip", good | {link: str(tmp_path / "secret")}): "is a link",
        str(linked): "is a link",
        repository(linked): "is a link",
        str(tmp_path / "secret"): "not a zip",
        (tmp_path / "nowhere").as_uri(): "could not clone",
        f"--upload-pack=touch {tmp_path}/escaped": "no such folder",
        f"ext::touch {tmp_path}/escaped": "no such folder",
    }

    for source, complaint in sources.items():
        with pytest.raises(Problem, match=complaint):
            install(source, top)
    with pytest.raises(Problem, match="No skill"):
        uninstall("../linked", top)
    assert list(top.iterdir()) == [] and not (tmp_path / "escaped").exists()


async def test_the_commands_install_and_list_and_name_what_is_left_out(product, tmp_path):
    installed = await product.call("skill", "install", str(write_skill(tmp_path, "notes", files={"scripts/a.py": ""})))
    write_skill(product.home / "skills", "draft", "")
    draft, notes = (await product.call("skill", "list", "--json")).lines

    assert (installed.code, installed.out) == (0, "Installed notes.\n")
    assert notes["scripts"] == ["a.py"] and "description of draft is missing" in draft["problem"]
