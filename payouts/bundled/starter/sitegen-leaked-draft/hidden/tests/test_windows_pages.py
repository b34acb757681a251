import pytest

from sitegen.cli import main


def put(site, name, text):
    path = site / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def built(site, name):
    return (site / "public" / name).read_bytes().decode()


POST = (
    "---\ntitle: Café prices\ndate: 2024-03-01\n---\n"
    "# New\n\none\ntwo\n\n- a\n- b\n\n```\nx\ny\n```\n\nThat is all for now.\n"
)
HTML = (
    "Café prices|2024-03-01|<h1>New</h1>\n<p>one two</p>\n<ul><li>a</li><li>b</li></ul>\n"
    "<pre><code>x\ny</code></pre>\n<p>That is all for now.</p>"
)


@pytest.fixture(params=[("", "\r\n"), ("\ufeff", "\r\n"), ("\ufeff", "\n")], ids=["crlf", "bom-crlf", "bom"])
def save(request, tmp_path):
    mark, newline = request.param
    put(tmp_path, "templates/page.html", "{{ title }}|{{ date }}|{{ content | raw }}")
    return lambda text: put(tmp_path, "content/prices.md", mark + text.replace("\n", newline))


def test_a_draft_stays_unpublished(save, tmp_path, capsys):
    save("---\ntitle: Secret\ndraft: true\n---\nSoon.\n")
    assert main(["list", str(tmp_path)]) == 0
    assert capsys.readouterr().out == "/prices/ Secret (draft)\n"
    assert main(["build", str(tmp_path)]) == 0
    assert not (tmp_path / "public/prices/index.html").exists()


def test_a_post_is_built_as_on_linux(save, tmp_path):
    save(POST)
    source = (tmp_path / "content/prices.md").read_bytes()
    assert main(["build", str(tmp_path)]) == 0
    assert built(tmp_path, "prices/index.html") == HTML
    assert (tmp_path / "content/prices.md").read_bytes() == source


def test_a_page_without_front_matter(save, tmp_path):
    save("# New\nText.\n")
    assert main(["build", str(tmp_path)]) == 0
    assert built(tmp_path, "prices/index.html") == "Prices||<h1>New</h1>\n<p>Text.</p>"
