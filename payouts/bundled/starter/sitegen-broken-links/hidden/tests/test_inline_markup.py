import pytest

from sitegen.cli import main


def put(site, name, text):
    path = site / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def built(site, name):
    return (site / "public" / name).read_bytes().decode()


CASES = {
    "underscores in an address": ("[r](/annual_report_2024.pdf)", '<a href="/annual_report_2024.pdf">r</a>'),
    "markup in an address": ("[r](/_a_/*b*/?c=**d**&e)", '<a href="/_a_/*b*/?c=**d**&amp;e">r</a>'),
    "backticks in an address": ("[r](/find?q=`a`)", '<a href="/find?q=`a`">r</a>'),
    "two addresses": ("[a](/_a) [b](/b_)", '<a href="/_a">a</a> <a href="/b_">b</a>'),
    "markup in code": ("`__init__(*a, **b)`", "<code>__init__(*a, **b)</code>"),
    "two pieces of code": ("`*a` or `*b`", "<code>*a</code> or <code>*b</code>"),
    "a link in code": ("`table[key](x)`", "<code>table[key](x)</code>"),
    "escaping in code": (r"`a < b & \1`", r"<code>a &lt; b &amp; \1</code>"),
    "names": ("max_line_length, v_1_2, é_é_é", "max_line_length, v_1_2, é_é_é"),
    "a name in emphasis": ("_see max_length now_, (_too_)", "<em>see max_length now</em>, (<em>too</em>)"),
    "a link in emphasis": ("_see [a](/_b_/) now_", '<em>see <a href="/_b_/">a</a> now</em>'),
    "code in strong": ("**use `**kw` here**", "<strong>use <code>**kw</code> here</strong>"),
    "only code in emphasis": ("_`a_`_", "<em><code>a_</code></em>"),
    "markup in a label": (
        "[**a** _b_ `*c*` d_e_f](/g)",
        '<a href="/g"><strong>a</strong> <em>b</em> <code>*c*</code> d_e_f</a>',
    ),
    "brackets in a label's code": ("[`a[0]`](/b)", '<a href="/b"><code>a[0]</code></a>'),
    "escaping in a label": ("[Q&A <1>](/b)", '<a href="/b">Q&amp;A &lt;1&gt;</a>'),
    "many pieces": (
        " ".join(f"`_{n}_`" for n in range(12)),
        " ".join(f"<code>_{n}_</code>" for n in range(12)),
    ),
}


def render(site, text):
    put(site, "templates/page.html", "{{ content | raw }}")
    put(site, "content/index.md", text)
    assert main(["build", str(site)]) == 0
    return built(site, "index.html")


@pytest.mark.parametrize("case", CASES)
def test_a_paragraph(tmp_path, case):
    text, html = CASES[case]
    assert render(tmp_path, text) == f"<p>{html}</p>"


def test_headings_and_lists(tmp_path):
    html = render(tmp_path, "# `_a_`\n\n- [b](/c_d_e)")
    assert html == '<h1><code>_a_</code></h1>\n<ul><li><a href="/c_d_e">b</a></li></ul>'
