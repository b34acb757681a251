from arena.errors import suggest


def test_a_hint_lists_the_names_if_there_are_any():
    assert suggest("zz", ["b", "a"]) == "Choose from: a, b."
    assert suggest("zz", []) == "There are none to choose from."
