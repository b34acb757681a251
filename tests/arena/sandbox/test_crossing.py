"""Whatever crosses a sandbox's wall arrives as it was sent."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.files.tree import EXECUTABLE, LINK, PLAIN, File, tree_id
from arena.guest.channel import HEADER, Channel, Closed
from arena.sandbox.shell import Shell

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=50)
names = st.text("aA é-*\\\n'\udcff", min_size=1, max_size=3)
paths = st.lists(names, min_size=1, max_size=3).map(lambda parts: "/".join(parts) + ".x")  # no folder ends so
files = st.builds(File, st.binary(), st.sampled_from([PLAIN, EXECUTABLE]))
links = st.builds(File, st.sampled_from([b"/etc/passwd", b"..", b".", b"nowhere\xff"]), st.just(LINK))


def test_any_tree_has_the_same_snapshot_after_a_stay_in_a_sandbox(sandbox):
    with Shell(sandbox) as shell:

        @seeded
        @given(st.dictionaries(paths, files | links))
        def check(tree):
            shell.run("find . -mindepth 1 -delete", seconds=60)
            shell.put(tree)
            assert (back := shell.get(2**20)) == tree
            assert tree_id(back) == tree_id(dict(reversed(tree.items())))

        check()


@seeded
@given(st.lists(st.tuples(st.binary(min_size=1, max_size=1), st.binary(max_size=6))), st.integers(1, 12))
def test_messages_survive_being_cut_anywhere(messages, piece):
    stream = b"".join(HEADER.pack(tag, len(body)) + body for tag, body in messages)
    channel, received = Channel(*os.pipe()), []
    for start in range(0, len(stream), piece):
        os.write(channel.sink, stream[start : start + piece])
        received += iter(lambda: channel.receive(0), None)
    os.close(channel.source), os.close(channel.sink)
    assert received == messages


def test_a_message_past_the_limit_is_refused_even_if_it_comes_whole():
    channel = Channel(*os.pipe(), max_bytes=3)
    channel.send(b"+", b"1234")
    with pytest.raises(Closed):
        channel.receive()
    os.close(channel.source), os.close(channel.sink)
