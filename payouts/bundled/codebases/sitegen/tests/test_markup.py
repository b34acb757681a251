import pytest

from sitegen.markup import to_html


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("## Tea\none\ntwo\n\nthree", "<h2>Tea</h2>\n<p>one two</p>\n<p>three</p>"),
        ("- one\n- `two`", "<ul><li>one</li><li><code>two</code></li></ul>"),
        ("```sh\na < *b*\n\n# c\n```\nd", "<pre><code>a &lt; *b*\n\n# c</code></pre>\n<p>d</p>"),
        ("**a** *b* _c_", "<p><strong>a</strong> <em>b</em> <em>c</em></p>"),
        ("[shop](/shop/?a=1&b=2)", '<p><a href="/shop/?a=1&amp;b=2">shop</a></p>'),
        ("<b>", "<p>&lt;b&gt;</p>"),
    ],
)
def test_to_html(text, html):
    assert to_html(text) == html
