"""Ruin and recreate under simulated annealing."""

import itertools
from bisect import insort
from math import log
from operator import itemgetter
from random import Random
from time import monotonic, process_time

import numpy as np

from planner.sweep import INFO, anneal

SETTINGS = dict(
    T0=13,
    T1=3,
    K=65,
    lam0=1,
    lam1=4,
    rem=8,
    slen=10,
    tw=0.05,
    eject=5,
    cross=70,
    other=0.2,
    blink=0.02,
    look=0.0,
    split=0.3,
    purge=700,
    disc=0.0,
    newr=150,
    init=0.2,
    heavy=0.4,
    far=0.2,
    clip=40,
    two=0.0,
    tcost=0,
    keep=0.0,
    grow=1.0,
    slack=40,
    rounds=2,
    pt=0.7,
    ahead=0.35,
    bias=0.8,
)
BIG = 10**6
STATS = {}


def solve(day, deadline, wall_deadline=float("inf")):
    (
        T0,
        T1,
        K,
        LAM0,
        LAM1,
        REM,
        SLEN,
        TW,
        EJECT,
        CROSS,
        OTHER,
        BLINK,
        _LOOK,
        SPLIT,
        PURGE,
        DISC,
        NEWR,
        INIT,
        HEAVY,
        FAR,
        CLIP,
        TWO,
        TCOST,
        KEEP,
        GROW,
        SLACK,
        ROUNDS,
        PT,
        AHEAD,
        BIAS,
    ) = SETTINGS.values()
    np.empty(30 << 20, np.uint8)  # freeing a big block makes malloc keep its pages, which saves page faults
    chance = Random(1)
    rnd = chance.random
    places, orders, depots, cap = day["places"], day["orders"], day["depots"], day["capacity"]
    n = len(orders)
    W = [o["load"] for o in orders]

    # A node is an (order, place) pair. Nodes from N on are depots, one for each possible route.
    place, owner, opts = [], [], []
    for o, order in enumerate(orders):
        own = [p for p in order["places"] if places[p]["holds"] > 0]
        opts.append(tuple(range(len(place), len(place) + len(own))))
        place += own
        owner += [o] * len(own)
    N = len(place)
    per = min(n, int(sum(W) / cap * (0.8 if len(depots) > 1 else 1.2)) + 14)
    for d in depots:
        place += [d] * per
    V, NR = len(place), per * len(depots)
    S = max(places[p]["service"] for p in place[:N])
    OP = [places[p]["opens"] for p in place]
    CL = [places[p]["closes"] for p in place]
    for v in range(N, V):
        OP[v] += places[place[v]]["service"] - S
    assert max(CL) < 15000
    uses = np.bincount(place[:N]).tolist()
    locker = [p if v < N and uses[p] > 1 else -1 for v, p in enumerate(place)]
    holds = [p["holds"] for p in places]
    members = [()] * len(places)
    lopts = [tuple((p, locker[p]) for p in ps if locker[p] >= 0) for ps in opts]
    NW = [W[o] for o in owner] + [0] * NR
    wof = NW.__getitem__

    # Distances. Only visits to the same place are at 0, so a leg takes `d and d + S`.
    X = np.array([places[p]["x"] for p in place], np.float32)
    Y = np.array([places[p]["y"] for p in place], np.float32)
    assert np.ptp(X) < 1400 and np.ptp(Y) < 1400
    PL = np.array(place, np.int32)
    DM = np.empty((V, V), np.int16)
    for i in range(0, V, 32):
        x = X[i : i + 32, None] - X
        y = Y[i : i + 32, None] - Y
        x *= x
        y *= y
        x += y
        np.sqrt(x, out=x)
        x += np.float32(0.50001)
        DM[i : i + 32] = x
    spots = {}
    for v, p in enumerate(place):
        spots.setdefault((places[p]["x"], places[p]["y"]), []).append(v)
    for vs in spots.values():
        if len(vs) > 1 and len({place[v] for v in vs}) > 1:
            DM[np.ix_(vs, vs)] = PL[vs][:, None] != PL[vs]
    D = [memoryview(row) for row in DM]
    DN = list(DM[:, :N])
    OPn, CLn = np.array(OP, np.int16), np.array(CL, np.int16)
    [ps[0] for ps in opts]
    MIN = [memoryview(DM[ps[0] : ps[-1] + 1].min(0)) for ps in opts]  # from an order's nearest option
    alone = []  # the ways to serve an order with a van of its own
    for ps in opts:
        ways = []
        for p in ps:
            for s in range(N, V, per):
                d = D[p][s]
                t = max(OP[s] + S + d, OP[p])
                if t <= CL[p] and t + S + d <= CL[s]:
                    ways.append((2 * d, p, s - N))
        alone.append(sorted(ways))
    remote = [-ways[0][0] for ways in alone]
    light = [-w for w in W]
    narrow = [sum(CL[p] - OP[p] for p in ps) for ps in opts]

    # For each route: its nodes, and the earliest and latest start at each.
    R = [[s, s] for s in range(N, V)]
    E = [[OP[s]] * 2 for s in range(N, V)]
    L = [[CL[s]] * 2 for s in range(N, V)]
    load = [0] * NR
    nxt = [-1] * N + list(range(N, V))
    rt = [-1] * N + list(range(NR))
    cur = [0] * n

    def retime(route):
        """Returns (earliest, latest, length), or None if the route is late."""
        a = route[0]
        t = OP[a]
        es, length, legs = [t], 0, []
        for b in route[1:]:
            d = D[a][b]
            length += d
            d = d and d + S
            legs.append(d)
            t += d
            if t < OP[b]:
                t = OP[b]
            elif t > CL[b]:
                return None
            es.append(t)
            a = b
        t = CL[a]
        ls = [t]
        for b in route[-2::-1]:
            t -= legs.pop()
            if t > CL[b]:
                t = CL[b]
            ls.append(t)
        ls.reverse()
        return es, ls, length

    def free_route(r0):
        for r in range(r0, r0 + per):
            if len(R[r]) == 2:
                return r
        return -1

    def construct():
        """Fills one van at a time, from the remotest order left, by cheapest insertion."""
        own, weight = np.array(owner), np.array(NW[:N], np.int32)
        free = np.ones(N, bool)
        boxes = np.array(locker[:N])
        bonus = np.array([INIT * min(-x, 1500) / 2 + CLIP / len(ps) for x, ps in zip(remote, opts)]).astype(
            np.int16
        )[own]
        todo = set(range(n))
        for o in sorted(range(n), key=remote.__getitem__):
            if o not in todo:
                continue
            p, r = next((q, r) for _, q, r0 in alone[o] if free[q] and (r := free_route(r0)) >= 0)
            route, i = R[r], 0
            left = free.nonzero()[0]
            op, cl, plus, wl = OPn[left], CLn[left], bonus[left], weight[left]
            rows = np.empty((len(todo) + 2, len(left)), np.int16)
            rows[:2] = DM[N + r][left]
            while True:
                o = owner[p]
                todo.remove(o)
                free[opts[o][0] : opts[o][-1] + 1] = False
                if (ll := locker[p]) >= 0:
                    members[ll] += (p,)
                    if len(members[ll]) >= holds[ll]:
                        free[boxes == ll] = False
                a = route[i]
                route.insert(i + 1, p)
                rt[p], nxt[p] = r, nxt[a]
                nxt[a] = cur[o] = p
                load[r] += W[o]
                E[r], L[r], _ = retime(route)
                m = len(route)
                rows[i + 2 : m] = rows[i + 1 : m - 1]
                rows[i + 1] = DM[p][left]
                da, db = rows[: m - 1], rows[1:m]
                es, ls, ds = np.array([E[r][:-1], L[r][1:], [D[x][nxt[x]] for x in route[:-1]]], np.int16)[
                    :, :, None
                ]
                cost = da + db
                cost -= ds
                t = np.maximum(da + (es + S), op)
                late = t > np.minimum((ls - S) - db, cl)
                if TCOST:
                    t += db
                    t -= np.array(E[r][1:], np.int16)[:, None]
                    cost += np.maximum(t, -S) >> TCOST
                cost += late * np.int16(10000)
                least = cost.min(0) - plus
                least[~free[left] | (wl > cap - load[r])] = 20000
                k = least.argmin()
                if least[k] > NEWR:
                    break
                p, i = int(left[k]), int(cost[:, k].argmin())

    construct()
    best_total, best_routes, polish = anneal(
        R, DM, D, OP, CL, NW, owner, place, locker, holds, N, per, S, cap, deadline, wall_deadline
    )

    def sync():
        """Brings everything into line with R. Returns the length and the overload."""
        total = 0
        members[:] = [()] * len(members)
        nxt[:N] = rt[:N] = [-1] * N
        for r, route in enumerate(R):
            E[r], L[r], length = retime(route)
            total += length
            load[r] = sum(map(wof, route))
            for a, b in itertools.pairwise(route):
                nxt[a], rt[a] = b, r
                if a < N:
                    cur[owner[a]] = a
                    if locker[a] >= 0:
                        members[locker[a]] += (a,)
        return total, sum([w - cap for w in load if w > cap])

    total, excess = sync()

    # cand[o] lists (detour, node, a, b), cheapest first, for the known edges a->b with a
    # detour under the order's limit.
    cand = [[] for _ in range(n)]
    cand_of = [cand[o] for o in owner]
    known = set()
    OPN, CLN = OPn[:N], CLn[:N]

    alt = [50] * n  # what an order has lately cost, when it did not join others in a locker
    LIM = np.zeros(N, np.int16)
    OWN = np.array(owner)
    after, before = [None] * V, [None] * V  # distances, made huge where the windows forbid the leg
    huge = np.int16(5000)
    cost_of = itemgetter(0)

    def rebuild():
        """Makes the candidate lists afresh, for the present edges."""
        LIM[:] = (np.clip(np.array(alt), 0, 200) * GROW + K).astype(np.int16)[OWN]
        live = [
            (a, b, e - SLACK + S, ll + SLACK - S)
            for route, es, ls in zip(R, E, L)
            if len(route) > 2
            for a, b, e, ll in zip(route, route[1:], es, ls[1:])
            if place[a] != place[b]
        ]
        known.clear()
        known.update([e[0] * V + e[1] for e in live])
        A, B, es, ls = np.array(live).T
        es, ls = np.maximum(es, OPn[A] + S), np.minimum(ls, CLn[B] - S)
        c = DM[A, :N]
        c += DM[B, :N]
        c -= DM[A, B][:, None]
        at = np.flatnonzero(c < LIM)
        k = at // N
        p = at - k * N
        a, b, c = A[k], B[k], c.ravel()[at]
        da = DM[a, p]
        db = c - da + DM[A, B][k]
        ok = np.flatnonzero(
            (np.maximum(es[k] + da, OPN[p]) <= np.minimum(ls[k] - db, CLN[p])) & (da > 0) & (db > 0)
        )
        ok = ok[(OWN[p[ok]] * 4096 + c[ok]).argsort()]
        p = p[ok]
        entries = list(zip(c[ok].tolist(), ids[p].tolist(), ids[a[ok]].tolist(), ids[b[ok]].tolist()))
        i = 0
        for cs, j in zip(cand, np.bincount(OWN[p], minlength=n).cumsum().tolist()):
            cs[:] = entries[i:j]
            i = j

    ids = np.array(list(range(V)), object)

    def learn(a, b):
        known.add(a * V + b)
        Da, Db = D[a], D[b]
        d = Da[b]
        if not d:
            return
        x, y = after[a], before[b]
        if x is None:
            x = DN[a]
            x = after[a] = x + ((x + (OP[a] + S) > CLN) | (x == 0)) * huge
        if y is None:
            y = DN[b]
            y = before[b] = y + ((y + OPN > CL[b] - S) | (y == 0)) * huge
        x = x + y
        x -= LIM
        r = rt[a]
        i = R[r].index(a)
        ea, lb = E[r][i] + S - SLACK, L[r][i + 1] - S + SLACK
        for p in (x < d).nonzero()[0].tolist():
            if CL[p] > ea and OP[p] < lb:
                c = Da[p] + Db[p]
                if c <= lb - ea:
                    insort(cand_of[p], (c - d, p, a, b), key=cost_of)

    near = [None] * N
    IDX = np.arange(N, dtype=np.int32)
    mid = (OPN.astype(np.int32) + CLN) // 2
    half = (CLN.astype(np.int32) - OPN) // 2
    TWI = int(TW * 256)

    def neighbours(p):
        gap = np.abs(mid - mid[p]) - half
        gap -= half[p]
        np.maximum(gap, 0, out=gap)
        gap *= TWI
        gap >>= 8
        gap += DN[p]
        gap <<= 14
        gap += IDX
        gap.sort()
        near[p] = found = (gap[:120] & 16383).tolist()
        return found

    nxt0, rt0 = nxt[:], rt[:]
    it = accepted = 0
    began, wall_began = process_time(), monotonic()
    wall_span = max(wall_deadline - wall_began, 1e-3)
    span = max(deadline - began, 1e-3)
    STATS.update(setup=began, first=total)
    heavy_routes = []
    next_purge = 0

    while True:
        if not it & 15:
            f = max((process_time() - began) / span, (monotonic() - wall_began) / wall_span)
            if f >= 1:
                break
            temp = T0 * (T1 / T0) ** f
            lam = INFO["lam"] * LAM0 * (LAM1 / LAM0) ** f
            if f > 0.7:
                lam *= 1 + (f - 0.7) ** 2 * 600
                heavy_routes = [r for r in range(NR) if load[r] > cap] if excess else []
            if it >= next_purge:
                next_purge += min(PURGE, 150 + it)
                if it and ROUNDS and f < 0.97:
                    polish(temp * PT, lam, ROUNDS)
                    total, excess = sync()
                    nxt0, rt0 = nxt[:], rt[:]
                    if not excess and total < best_total:
                        best_total, best_routes = total, R[:]
                rebuild()
        it += 1

        # Ruin: take a string from each of a few routes near a seed.
        o = int(rnd() * n)
        if rnd() < BIAS:
            x = int(rnd() * n)
            if alt[x] > alt[o]:
                o = x
        seed = cur[o]
        if heavy_routes and rnd() < 0.3:
            route = R[chance.choice(heavy_routes)]
            if len(route) > 2:
                seed = route[1 + int(rnd() * (len(route) - 2))]
                o = owner[seed]
        around = near[seed] or neighbours(seed)
        strings = int(1 + rnd() * (4 * REM / (1 + SLEN) - 1))
        if rnd() < OTHER:
            p = opts[o][int(rnd() * len(opts[o]))]
            around = [seed] + (near[p] or neighbours(p))
            if strings < 2:
                strings = 2
        saved, saved_members, dirty, removed, fresh, gaps = {}, {}, [], [], [], []
        delta = 0
        over = 0  # the change in overload
        failed = False
        for v in around:
            r = rt[v]
            if r < 0 or r in saved:
                continue
            route, es, ls, ld = saved[r] = R[r], E[r], L[r], load[r]
            R[r] = route = route[:]
            E[r] = es = es[:]
            L[r] = ls = ls[:]
            m = len(route) - 2
            size = int(1 + rnd() * (m if m < SLEN else SLEN))
            kept = 0
            if 1 < size < m and rnd() < SPLIT:
                kept = 1 + int(rnd() * min(m - size, 4))
            i = route.index(v) - int(rnd() * (size + kept))
            if i < 1:
                i = 1
            elif i + size + kept > m + 1:
                i = m + 1 - size - kept
            if kept:
                k = 1 + int(rnd() * (size - 1))
                cuts = ((i + k + kept, i + size + kept), (i, i + k))
            else:
                cuts = ((i, i + size),)
            if ld > cap:
                over -= ld - cap
            for i, j in cuts:
                a = x = route[i - 1]
                b = route[j]
                dirty.append(a)
                string = route[i:j]
                dirty += string
                for p in string:
                    delta -= D[x][p]
                    x = p
                    nxt[p] = rt[p] = -1
                    ld -= NW[p]
                    removed.append(owner[p])
                    ll = locker[p]
                    if ll >= 0:
                        ms = members[ll]
                        if ll not in saved_members:
                            saved_members[ll] = ms
                        k = ms.index(p)
                        members[ll] = ms[:k] + ms[k + 1 :]
                d = D[a][b]
                delta += d - D[x][b]
                nxt[a] = b
                if d:
                    fresh.append((a, b, d))
                del route[i:j], es[i:j], ls[i:j]
                t = es[i - 1]
                x = a
                k = i
                for y in route[i:]:
                    d = D[x][y]
                    if d:
                        t += d + S
                    if t < OP[y]:
                        t = OP[y]
                    if t == es[k]:
                        break
                    es[k] = t
                    k += 1
                    x = y
                t = ls[i]
                x = b
                k = i - 1
                while k:
                    y = route[k]
                    d = D[x][y]
                    if d:
                        t -= d + S
                    if t > CL[y]:
                        t = CL[y]
                    if t == ls[k]:
                        break
                    ls[k] = t
                    k -= 1
                    x = y
            load[r] = ld
            if ld > cap:
                over += ld - cap
            gaps.append((r, i))
            if len(saved) >= strings:
                break

        # Two ruined routes may trade tails at their gaps.
        if len(gaps) > 1:
            r1, i = gaps[0]
            one = R[r1]
            a, b = one[i - 1], one[i]
            slack = CROSS * (2 * rnd() - 0.5)
            for r2, j in gaps[1:]:
                two = R[r2]
                x, y = two[j - 1], two[j]
                s1, s2 = one[0], two[0]
                if E[r1][i - 1] + D[a][y] + S > L[r2][j] or E[r2][j - 1] + D[x][b] + S > L[r1][i]:
                    continue
                c = -D[a][b] - D[x][y]
                c += D[a][s1] if y >= N else D[a][y] + D[two[-2]][s1] - D[two[-2]][s2]
                c += D[x][s2] if b >= N else D[x][b] + D[one[-2]][s2] - D[one[-2]][s1]
                if c >= slack:
                    continue
                move = sum(map(wof, two[j:])) - sum(map(wof, one[i:]))
                l1, l2 = load[r1] + move, load[r2] - move
                more = max(l1 - cap, 0) + max(l2 - cap, 0) - max(load[r1] - cap, 0) - max(load[r2] - cap, 0)
                if c + lam * more >= slack:
                    continue
                new1, new2 = one[:i] + two[j:-1] + [s1], two[:j] + one[i:-1] + [s2]
                t1 = retime(new1)
                t2 = t1 and retime(new2)
                if not t2:
                    continue
                delta += c
                over += more
                for r, route, ts, ld, k in ((r1, new1, t1, l1, i), (r2, new2, t2, l2, j)):
                    R[r], E[r], L[r], load[r] = route, ts[0], ts[1], ld
                    for x in route[k:-1]:
                        rt[x] = r
                    dirty += route[k - 1 : -1]
                    for x, y in ((route[k - 1], route[k]), (route[-2], route[-1])):
                        nxt[x] = y
                        if D[x][y]:
                            fresh.append((x, y, D[x][y]))
                break

        # Recreate, giving up as soon as the result can no longer be accepted.
        allowed = -temp * log(1 - rnd())
        budget = allowed - delta - lam * over
        u = rnd()
        if u < HEAVY:
            removed.sort(key=light.__getitem__)
        elif u < HEAVY + FAR:
            removed.sort(key=remote.__getitem__)
        elif u < HEAVY + FAR + TWO:
            removed.sort(key=narrow.__getitem__)
        elif u < HEAVY + FAR + TWO + KEEP:
            removed.sort(key=alt.__getitem__, reverse=True)
        else:
            removed.sort(key=lambda _: rnd())
        left = len(removed)
        ejections = 2
        ahead = [AHEAD * alt[o] if locker[cur[o]] < 0 else 0 for o in removed]
        reserve = sum(ahead)  # the least that the orders still to place are likely to cost
        ahead.reverse()
        for o in removed:
            left -= 1
            w = W[o]
            room = cap - w
            if ahead:
                reserve -= ahead.pop()
            best = bound = budget - reserve if ahead else budget
            if bound <= 0:
                failed = True
                break
            bp = -1
            full = ()
            lo = lopts[o]
            for p, ll in lo:
                if len(members[ll]) >= holds[ll]:
                    full += (p,)
            for c, p, a, b in cand[o]:
                if nxt[a] == b:
                    if c >= best:
                        break
                    if p in full:
                        continue
                    r = rt[a]
                    x = load[r] - room
                    if x > 0:
                        c += lam * (x if x < w else w)
                        if c >= best:
                            continue
                    i = R[r].index(a)
                    Dp = D[p]
                    t = E[r][i] + Dp[a] + S
                    if t <= CL[p]:
                        if t < OP[p]:
                            t = OP[p]
                        if t + Dp[b] + S <= L[r][i + 1] and rnd() > BLINK:
                            best, bp, br, bi = c, p, r, i
            M = MIN[o]
            for a, b, d in fresh:
                if nxt[a] == b and M[a] + M[b] - d < best:
                    r = rt[a]
                    x = load[r] - room
                    if x > 0:
                        d -= lam * (x if x < w else w)
                    Da = D[a]
                    Db = D[b]
                    for p in opts[o]:
                        c = Da[p] + Db[p] - d
                        if c < best and p not in full:
                            i = R[r].index(a)
                            t = E[r][i] + Da[p] + S
                            if t <= CL[p]:
                                if t < OP[p]:
                                    t = OP[p]
                                if t + Db[p] + S <= L[r][i + 1] and Da[p] and Db[p] and rnd() > BLINK:
                                    best, bp, br, bi = c, p, r, i
            if -remote[o] < best:
                for c, p, r0 in alone[o]:
                    if c >= best:
                        break
                    if p not in full and (r := free_route(r0)) >= 0:
                        best, bp, br, bi = c, p, r, 0
            if bp >= 0 or bound > alt[o]:
                alt[o] += (best - alt[o]) * 0.5
            out = -1
            for p, ll in lo:
                if p in full:
                    if ejections:
                        for q in members[ll]:
                            c = alt[owner[q]] + EJECT
                            if c < best:
                                r = rt[q]
                                x = load[r] - cap
                                y = x + w - NW[q]
                                c += lam * ((y if y > 0 else 0) - (x if x > 0 else 0))
                                if c < best and rnd() > 0.2:
                                    best, bp, br, out = c, p, r, q
                else:
                    for q in members[ll]:
                        r = rt[q]
                        x = load[r] - room
                        c = lam * (x if x < w else w) if x > 0 else 0
                        if c + DISC < best or (bp < 0 and c < best):
                            best, bp, br, bi, out = c, p, r, R[r].index(q), -1
            if bp < 0:
                failed = True
                break
            p, r = bp, br
            if r in saved:
                route, es, ls, ld = R[r], E[r], L[r], load[r]
            else:
                route, es, ls, ld = saved[r] = R[r], E[r], L[r], load[r]
                R[r] = route = route[:]
                E[r] = es = es[:]
                L[r] = ls = ls[:]
            rt[p] = r
            ll = locker[p]
            if ll >= 0:
                ms = members[ll]
                if ll not in saved_members:
                    saved_members[ll] = ms
                if out >= 0:  # take another order's box in a full locker, and place that order later
                    ejections -= 1
                    k = ms.index(out)
                    members[ll] = ms[:k] + ms[k + 1 :] + (p,)
                    i = route.index(out)
                    a, b = route[i - 1], route[i + 1]
                    route[i] = nxt[a] = p
                    nxt[p] = b
                    nxt[out] = rt[out] = -1
                    dirty += (a, p, out)
                    if d := D[a][p]:
                        fresh.append((a, p, d))
                    if d := D[p][b]:
                        fresh.append((p, b, d))
                    load[r] = y = ld + w - NW[out]
                    x = max(y - cap, 0) - max(ld - cap, 0)
                    over += x
                    budget -= lam * x
                    removed.append(owner[out])
                    left += 1
                    continue
                members[ll] = ms + (p,)
            load[r] = ld + w
            if ld > room:
                over += w if ld > cap else ld - room
            budget -= best
            a = route[bi]
            i = bi + 1
            b = route[i]
            nxt[a] = p
            nxt[p] = b
            dirty += (a, p)
            Dp = D[p]
            da, db = Dp[a], Dp[b]
            delta += da + db - D[a][b]
            t = es[bi]
            if da:
                fresh.append((a, p, da))
                t += da + S
            u = ls[i]
            if db:
                fresh.append((p, b, db))
                u -= db + S
            if t < OP[p]:
                t = OP[p]
            if u > CL[p]:
                u = CL[p]
            route.insert(i, p)
            es.insert(i, t)
            ls.insert(i, u)
            if db:
                t += db + S
            k = i + 1
            while t > es[k]:
                es[k] = t
                if b >= N:
                    break
                k += 1
                y = route[k]
                d = D[b][y]
                if d:
                    t += d + S
                b = y
            if da:
                u -= da + S
            while bi and u < ls[bi]:
                ls[bi] = u
                bi -= 1
                y = route[bi]
                d = D[a][y]
                if d:
                    u -= d + S
                a = y

        if failed or budget < 0:
            for r, state in saved.items():
                R[r], E[r], L[r], load[r] = state
            for ll, ms in saved_members.items():
                members[ll] = ms
            for x in dirty:
                nxt[x] = nxt0[x]
                rt[x] = rt0[x]
            continue
        total += delta
        excess += over
        accepted += delta != 0
        for a in dirty:
            rt0[a] = rt[a]
            b = nxt[a]
            if b != nxt0[a]:
                nxt0[a] = b
                if b >= 0:
                    if a < N:
                        cur[owner[a]] = a
                    if a * V + b not in known:
                        learn(a, b)
        if not excess and total < best_total:
            best_total, best_routes = total, R[:]

    # If a van is still overloaded, give its cheapest orders new vans, and keep the better plan.
    if excess:
        routes = [route[:] for route in R]
        for r in range(NR):
            route = routes[r]
            while load[r] > cap:
                ways = [
                    (c / min(NW[p], load[r] - cap), p, q, r0)
                    for p in route[1:-1]
                    if NW[p]
                    for c, q, r0 in alone[owner[p]]
                    if locker[q] < 0
                ]
                _, p, q, r0 = min(ways)
                route.remove(p)
                load[r] -= NW[p]
                routes.append([N + r0, q, N + r0])
        times = [retime(route) for route in routes]
        if all(times) and sum(t[2] for t in times) < best_total:
            best_routes = routes
    STATS.update(it=it, accepted=accepted, excess=excess, routes=sum(len(route) > 2 for route in best_routes))
    return [
        {"depot": place[route[0]], "visits": [[owner[p], place[p]] for p in route[1:-1]]}
        for route in best_routes
        if len(route) > 2
    ]
