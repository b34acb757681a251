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
    put(tmp_path, "site.toml", 'name = "Shop"')
    put(tmp_path, "templates/page.html", "{{ tags | raw }}")
    put(tmp_path, "templates/tag.html", "{{ title }}|{{ content | raw }}")
    return tmp_path


def page(site, name, *fields):
    put(site, f"content/{name}.md", "\n".join(["---", *fields, "---", "Text."]))


def build(site, *options):
    assert main(["build", str(site), *options]) == 0


def links(*names):
    return "<ul>" + "".join(f'<li><a href="/{name}/">{name.title()}</a></li>' for name in names) + "</ul>"


def test_links_on_a_page(site):
    page(site, "a", "tags:  Recipes ,, (Q&A) 2024!, recipes, Café au_lait,")
    page(site, "b")
    build(site)
    assert built(site, "a/index.html") == (
        '<a href="/tags/recipes/">Recipes</a>, <a href="/tags/q-a-2024/">(Q&amp;A) 2024!</a>, '
        '<a href="/tags/caf-au-lait/">Café au_lait</a>'
    )
    assert built(site, "b/index.html") == ""
    assert built(site, "tags/recipes/index.html") == "Recipes|" + links("a")
    assert built(site, "tags/q-a-2024/index.html") == "(Q&amp;A) 2024!|" + links("a")


def test_order_on_a_tag_page(site):
    page(site, "a", "tags: tea")
    page(site, "b", "tags: tea", "date: 2024-01-01")
    page(site, "c", "tags: tea", "date: 2024-02-01")
    page(site, "d", "tags: tea", "date: 2024-02-01")
    page(site, "e", "tags: tea")
    page(site, "f", "tags: coffee", "date: 2024-03-01")
    build(site)
    assert built(site, "tags/tea/index.html") == "tea|" + links("c", "d", "b", "a", "e")


def test_one_spelling_everywhere(site):
    page(site, "a", "tags: green-tea")
    page(site, "b", "tags: green tea, Green Tea")
    build(site)
    assert built(site, "tags/green-tea/index.html") == "Green Tea|" + links("a", "b")
    for name in "ab":
        assert built(site, f"{name}/index.html") == '<a href="/tags/green-tea/">Green Tea</a>'


def test_a_tag_page_has_the_usual_values(site):
    put(site, "templates/tag.html", "{{ site.name }}|{{ url }}|{{ date }}|{{ tags | raw }}|{{ posts | raw }}")
    page(site, "a", "tags: tea")
    page(site, "b", "date: 2024-01-01")
    build(site)
    assert built(site, "tags/tea/index.html") == "Shop|/tags/tea/|||" + links("b")


def test_drafts(site):
    page(site, "a", "tags: tea")
    page(site, "b", "tags: Tea, secret", "draft: true")
    build(site)
    assert built(site, "tags/tea/index.html") == "tea|" + links("a")
    assert not (site / "public/tags/secret").exists()
    build(site, "--drafts", "--out", str(site / "preview"))
    assert (site / "preview/tags/tea/index.html").read_text() == "Tea|" + links("a", "b")


def test_a_bad_tag_in_an_unbuilt_draft_is_no_fault(site):
    page(site, "a", "tags: ???", "draft: true")
    build(site)


def test_no_tags_need_no_template(site):
    (site / "templates/tag.html").unlink()
    page(site, "a", "tags:")
    build(site)
    assert built(site, "a/index.html") == ""


def test_building_again(site):
    page(site, "a", "tags: tea")
    build(site)
    page(site, "b", "tags: tea")
    build(site)
    assert built(site, "tags/tea/index.html") == "tea|" + links("a", "b")


@pytest.mark.parametrize(
    ("name", "tags", "message"),
    [
        ("blog/a", "tea, ???", "blog/a.md: bad tag: ???"),
        ("tags/tea", "", "tags/tea.md clashes with the tag page /tags/tea/"),
        ("tags/tea/index", "", "tags/tea/index.md clashes with the tag page /tags/tea/"),
    ],
)
def test_errors(site, capsys, name, tags, message):
    page(site, "z", "tags: Tea")
    page(site, name, f"tags: {tags}")
    assert main(["build", str(site)]) == 1
    assert capsys.readouterr().err == f"error: {message}\n"
