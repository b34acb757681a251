from payouts.source.patches import parse_patch
from tests.support.kinds import patch


def test_lines_that_look_like_headers_are_content():
    text = patch("a.sql", "-- old\nsame\n", "++ new\nsame\n") + patch("b.py", "", "x\n")
    assert [(file.paths, file.lines) for file in parse_patch(text.encode())] == [
        ({"a.sql": True}, ["--- old", "+++ new", " same"]),
        ({"b.py": True}, ["+x"]),
    ]


def test_the_source_of_a_copy_is_not_touched():
    text = "diff --git a/a b/b\ncopy from a\ncopy to b\n--- a/a\n+++ b/b\n@@ -1 +1 @@\n-x\n+y\n"
    assert [file.paths for file in parse_patch(text)] == [{"b": True}]
