"""ORDER BY and LIMIT, over ids that index vectors."""

from engine.selection import gather


def sort_ids(ids: list[int], order: list[tuple]) -> None:
    """Sorts stably, by an order of (vector, descending)."""
    for vector, descending in reversed(order):
        if len(ids) > 100 + 2 * (vector.high - vector.null):
            distribute(ids, vector.values, vector.null, vector.high, descending)
        else:
            ids.sort(key=vector.values.__getitem__, reverse=descending)


def distribute(ids: list[int], values, low: int, high: int, descending: bool) -> None:
    """A stable bucket sort. `low` must not be positive."""
    buckets = [[] for _ in range(low, high + 1)]
    for at in ids:
        buckets[values[at]].append(at)
    buckets = buckets[low:] + buckets[:low]
    ids.clear()
    for bucket in reversed(buckets) if descending else buckets:
        ids += bucket


def split_leaders(ids: list[int], values, descending: bool, count: int) -> tuple[list[int], list[int]]:
    """Fewer than `count` ids that surely come first, and the ids that contest the remaining places."""
    if len(ids) > 4 * count + 100:
        step = len(ids) // 150 + 1
        sample = sorted(gather(values, ids[::step]), reverse=descending)
        bound = sample[min(count * 5 // (4 * step) + 3, len(sample) - 1)]
        if descending:
            likely = [at for at in ids if values[at] >= bound]
        else:
            likely = [at for at in ids if values[at] <= bound]
        if len(likely) >= count:
            ids = likely
    ranked = sorted(ids, key=values.__getitem__, reverse=descending)
    bound, value_of = values[ranked[count - 1]], values.__getitem__
    start = first_where(ranked, 0, count - 1, lambda at: value_of(at) == bound)
    end = first_where(ranked, count, len(ranked), lambda at: value_of(at) != bound)
    return ranked[:start], ranked[start:end]


def first_where(items: list, low: int, high: int, test) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if test(items[middle]) else (middle + 1, high)
    return low


def order_groups(groups, order: list[tuple], limit: int | None) -> None:
    """Sorts and limits `groups.ids` by an order of (term, descending), dropping groups as early as it can."""
    order, is_total = deciding_part(order, groups.keys)
    if is_total and groups.is_dense and order[-1][0] == groups.keys[-1]:
        # Ids that tie on all the earlier terms are in the last key's order already.
        descending = order.pop()[1]
        if descending:
            groups.ids.reverse()
        if order and order[-1] == (groups.keys[0], descending):
            order.pop()
    if limit:
        leaders, contested = [], groups.ids
        for term, descending in order:
            if len(groups.ids) < limit * 1.3:
                break
            ahead, contested = split_leaders(
                contested, groups.vector(term).values, descending, limit - len(leaders)
            )
            leaders += ahead
            groups.ids = leaders + contested
        else:
            groups.ids = groups.ids[:limit]
    sort_ids(groups.ids, [(groups.vector(term), descending) for term, descending in order])
    groups.ids = groups.ids[:limit]


def deciding_part(order: list[tuple], keys: list[tuple]) -> tuple[list[tuple], bool]:
    """The order without repeats, up to the term after which no two groups tie, and whether there is one."""
    part, missing = {}, set(keys)
    for term, descending in order:
        part.setdefault(term, descending)
        missing.discard(term)
        if not missing:
            break
    return list(part.items()), not missing
