import pytest

from sitegen.cli import main


def put(site, name, text):
    path = site / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def built(site, name):
    return (site / "public" / name).read_bytes().decode()


@pytest.fixture
def site(tmp_path):
    put(tmp_path, "site.toml", 'name = "Tea & Co"')
    put(tmp_path, "templates/page.html", '{% include "head.html" %}{{ content | raw }}')
    put(tmp_path, "templates/head.html", "<title>{{ title }}, {{ site.name }}</title>")
    put(tmp_path, "templates/home.html", "{{ posts | raw }}")
    put(tmp_path, "content/index.md", "---\ntemplate: home.html\n---\n")
    put(tmp_path, "content/blog/old.md", "---\ndate: 2024-01-01\n---\nOld.")
    put(tmp_path, "content/blog/new.md", "---\ntitle: New: green\ndate: 2024-02-01\n---\nNew.")
    put(tmp_path, "content/blog/soon.md", "---\ndate: 2024-03-01\ndraft: true\n---\nSoon.")
    put(tmp_path, "static/css/site.css", "p {}")
    return tmp_path


def test_pages_posts_and_static_files(site):
    assert main(["build", str(site)]) == 0
    assert built(site, "blog/new/index.html") == "<title>New: green, Tea &amp; Co</title><p>New.</p>"
    assert built(site, "index.html") == (
        '<ul><li><a href="/blog/new/">New: green</a></li><li><a href="/blog/old/">Old</a></li></ul>'
    )
    assert built(site, "css/site.css") == "p {}"


def test_drafts_are_built_only_on_request(site):
    main(["build", str(site)])
    assert not (site / "public/blog/soon").exists()
    main(["build", str(site), "--drafts"])
    assert "Soon." in built(site, "blog/soon/index.html")


def test_unchanged_pages_are_skipped(site, capsys):
    main(["build", str(site)])
    put(site, "content/blog/old.md", "---\ndate: 2024-01-01\n---\nRevised.")
    main(["build", str(site)])
    assert capsys.readouterr().out.splitlines() == ["built 3, unchanged 0", "built 1, unchanged 2"]


def test_list(site, capsys):
    assert main(["list", str(site)]) == 0
    assert "/blog/soon/ Soon (draft)" in capsys.readouterr().out.splitlines()


def test_a_fault_is_one_message(site, capsys):
    put(site, "content/bad.md", "---\ndate: March\n---\n")
    assert main(["build", str(site)]) == 1
    assert capsys.readouterr().err == "error: bad.md: not a date: March\n"
