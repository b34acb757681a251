import hashlib
import json
import os

import pytest

from sitegen.cli import main


def put(site, name, text):
    path = site / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def built(site, name):
    return (site / "public" / name).read_bytes().decode()


LONG_AGO = 1_000_000_000


@pytest.fixture
def site(tmp_path):
    put(tmp_path, "site.toml", 'name = "Shop"\nunused = 1')
    put(tmp_path, "templates/page.html", '{{ content | raw }}{% include "footer.html" %}')
    put(tmp_path, "templates/footer.html", '{{ site.name }} {% include "phone.html" %}')
    put(tmp_path, "templates/phone.html", "111")
    put(tmp_path, "templates/home.html", "{{ posts | raw }}")
    put(tmp_path, "content/index.md", "---\ntemplate: home.html\n---\n")
    put(tmp_path, "content/blog/2024/tea.md", "---\ndate: 2024-01-01\n---\nTea.")
    put(tmp_path, "content/about.md", "About.")
    put(tmp_path, "static/css/site.css", "red")
    return tmp_path


@pytest.fixture
def build(site, capsys):
    def build(*options, status=0):
        assert main(["build", str(site), *options]) == status
        return capsys.readouterr().out.strip()

    return build


def tree(folder):
    paths = (path for path in folder.rglob("*") if path.name != ".sitegen.json")
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None for path in paths
    }


def assert_fresh(site, build):
    build("--out", str(site / "fresh"))
    assert tree(site / "public") == tree(site / "fresh")


def age(site):
    for path in (site / "public").rglob("*"):
        os.utime(path, (LONG_AGO, LONG_AGO))


def written(site):
    files = (name for name, content in tree(site / "public").items() if content is not None)
    return {name for name in files if (site / "public" / name).stat().st_mtime != LONG_AGO}


FOOTED = {"about/index.html", "blog/2024/tea/index.html"}
EDITS = {
    "nested include": ("templates/phone.html", "222", FOOTED),
    "setting": ("site.toml", 'name = "Cafe"', FOOTED),
    "unused setting": ("site.toml", 'name = "Shop"\nunused = 2', set()),
    "edit that shows nowhere": ("content/about.md", "About.\n\n", set()),
    "new post": ("content/new.md", "---\ndate: 2024-02-01\n---\n", {"index.html", "new/index.html"}),
    "static file of the same size": ("static/css/site.css", "tan", {"css/site.css"}),
    "page edited by hand": ("public/about/index.html", "<p>Abort.</p>Shop 111", {"about/index.html"}),
}


@pytest.mark.parametrize("edit", EDITS)
def test_exactly_the_changed_files_are_written(site, build, edit):
    name, text, expected = EDITS[edit]
    build()
    put(site, name, text)
    age(site)
    summary = build()
    assert written(site) == expected
    changed = sum(name.endswith(".html") for name in expected)
    assert summary == f"built {changed}, unchanged {(4 if edit == 'new post' else 3) - changed}"
    assert_fresh(site, build)


def test_deletions(site, build):
    build()
    build()
    for name in ["content/blog/2024/tea.md", "static/css/site.css", "public/about/index.html"]:
        (site / name).unlink()
    build()
    assert set(tree(site / "public")) == {"index.html", "about", "about/index.html"}
    assert_fresh(site, build)


def test_drafts_go_when_the_option_does(site, build):
    put(site, "content/soon.md", "---\ndate: 2024-03-01\ndraft: true\n---\n")
    build("--drafts")
    (site / "content/about.md").unlink()
    (site / "public/about/index.html").unlink()
    (site / "public/about").rmdir()
    build()
    assert_fresh(site, build)


def test_other_peoples_files_are_safe(site, build):
    build()
    put(site, "public/blog/jobs/index.html", "theirs")
    (site / "public/uploads").mkdir()
    (site / "content/blog/2024/tea.md").unlink()
    build()
    assert not (site / "public/blog/2024").exists()
    put(site, "public/blog/2024/tea/index.html", "theirs")
    build()
    assert built(site, "blog/jobs/index.html") == built(site, "blog/2024/tea/index.html") == "theirs"
    assert (site / "public/uploads").is_dir()


def test_a_folder_and_a_file_swap_places(site, build):
    put(site, "static/help", "a file")
    build()
    (site / "static/help").rename(site / "static/about")
    (site / "content/about.md").rename(site / "content/help.md")
    build()
    assert_fresh(site, build)


def test_a_static_file_wins_over_a_page(site, build):
    put(site, "static/about/index.html", "static")
    build()
    age(site)
    build()
    assert (built(site, "about/index.html"), written(site)) == ("static", set())
    (site / "static/about/index.html").unlink()
    build()
    assert built(site, "about/index.html") == "<p>About.</p>Shop 111"


def test_pages_from_the_version_in_use_today(site, build):
    put(site, "public/gone/index.html", "old page")
    put(site, "public/jobs/index.html", "theirs")
    put(site, "public/.sitegen.json", json.dumps({"gone/index.html": hashlib.sha256(b"old").hexdigest()}))
    build()
    assert not (site / "public/gone").exists()
    assert built(site, "jobs/index.html") == "theirs"


def test_a_failed_build_changes_nothing(site, build):
    build()
    before = tree(site / "public")
    put(site, "content/about.md", "Changed.")
    put(site, "static/new.txt", "new")
    (site / "content/blog/2024/tea.md").unlink()
    put(site, "templates/broken.html", "{{ nonsense }}")
    put(site, "content/z.md", "---\ntemplate: broken.html\n---\n")
    build(status=1)
    assert tree(site / "public") == before
    (site / "content/z.md").unlink()
    build()
    assert_fresh(site, build)
