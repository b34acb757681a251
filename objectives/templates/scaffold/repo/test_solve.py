from solve import solve


def test_every_point_is_visited_once():
    assert sorted(solve([[5, 5], [0, 0], [5, 5], [9, 1]])) == [0, 1, 2, 3]
