"""Annealing in sweeps: numpy prices whole neighbourhoods, then Python checks and makes the moves."""

import itertools
from random import Random
from time import monotonic
from time import process_time as clock

import numpy as np

TUNE = dict(
    A0=58,
    A1=11,
    l0=1.5,
    l1=4,
    lim=0,
    jit=1.0,
    depth=1,
    segs=260,
    xthr=50,
    every=1,
    share=0.68,
    renew=10,
    st=1.3,
    xt=1.2,
    opt=60,
    cb=0.0,
    lcap=70,
    pw=1.0,
    clamp=1,
    marg=0.5,
    sl=38,
    lt=0.5,
    zp=2,
    ov0=14,
    ov1=1.5,
    van=2,
    tw0=4.5,
    tw1=0.7,
    give=50,
    mumin=0.1,
    cut=15,
    fix=1.5,
    radial=0.9,
    fade=1.0,
    lmax=30.0,
    dis=1.0,
    hot=1.0,
)
INFO = {}
NONE = 1 << 40
MASK = (1 << 20) - 1
SEG = 10
SPANS = np.arange(1, 5)[:, None]


def anneal(R, DM, D, OP, CL, NW, owner, place, locker, holds, N, per, S, cap, deadline, wall_deadline):
    """Improves the routes R in place. Returns the best valid length and routes, and `polish`."""
    (
        A0,
        A1,
        L0,
        _L1,
        LIMIT,
        JIT,
        DEPTH,
        SEGS,
        XTHR,
        EVERY,
        SHARE,
        RENEW,
        ST,
        XT,
        OPT,
        CB,
        LCAP,
        PW,
        CLAMP,
        MARG,
        SL,
        LT,
        ZP,
        OV0,
        OV1,
        VAN,
        TW0,
        TW1,
        GIVE,
        MUMIN,
        CUT,
        FIX,
        RADIAL,
        FADE,
        LMAX,
        DIS,
        HOT,
    ) = TUNE.values()
    rnd = Random(1).random
    V, NR, n = len(OP), len(R), owner[-1] + 1
    maximum, minimum, arr = np.maximum, np.minimum, np.array
    OPn, CLn, Wn, OWN, PL = arr(OP), arr(CL), arr(NW), arr(owner + [n] * NR), arr(place)
    HOLDS, _ISL = arr(holds), arr(locker) >= 0
    op16, cl16 = OPn.astype(np.int16), CLn.astype(np.int16)
    DF = DM.ravel()
    DD = DM[N::per].astype(int)
    # Distances from and to a node in fives, as bytes; 127 where the windows forbid the leg.
    AF, BF = np.empty((2, V, N), np.uint8)
    for i in range(0, V, 64):
        d = DM[i : i + 64, :N]
        x = d + (d > 0) * np.int16(S) - np.int16(GIVE)
        d = (np.minimum(d + 4, 635) // 5).astype(np.uint8)
        maximum(d, (x + op16[i : i + 64, None] > cl16[:N]).view(np.uint8) * np.uint8(127), out=AF[i : i + 64])
        maximum(d, (x + op16[:N] > cl16[i : i + 64, None]).view(np.uint8) * np.uint8(127), out=BF[i : i + 64])
    EXP = -np.log((np.frombuffer(Random(2).randbytes(1 << 18), np.uint16) + 0.5) / 65536)

    # Guidance: a price on each node for what it costs in the long run. It fades as the plan cools.
    home = DD[:, :N].min(0)
    PRICE = 2 * home * Wn[:N] / cap * RADIAL
    guide = 0

    def noise(k):
        if k > 1 << 16:
            return np.resize(EXP, k)
        i = int(rnd() * 65536)
        return EXP[i : i + k]

    wof = NW.__getitem__
    load = [sum(map(wof, x)) for x in R]
    LEN = [sum(D[a][b] for a, b in itertools.pairwise(x)) for x in R]
    WARP = [0] * NR  # time warp: how far a van has to go back in time to keep its windows
    hard = False
    rt, cur, count = [-1] * V, [0] * n, [0] * len(holds)
    for r, route in enumerate(R):
        rt[route[0]] = r
        for p in route[1:-1]:
            rt[p], cur[owner[p]] = r, p
            count[place[p]] += 1
    stat = [0] * 10

    PRE, LEGS = (
        [-1] * V,
        [0] * V,
    )  # the last leg looked up into each node: the matrix is too big for the CPU's cache

    def commit(new, allowed):
        """Takes the routes in `new` if they cost less than `allowed` more."""
        done = []
        pre, legs, opens, closes, weights, service = PRE, LEGS, OP, CL, NW, S
        for r, route in reversed(new.items()):
            a = route[0]
            t = opens[a]
            length = w = warp = 0
            for b in route[1:]:
                if pre[b] == a:
                    d = legs[b]
                else:
                    pre[b] = a
                    d = legs[b] = D[a][b]
                if d:
                    length += d
                    t += d + service
                    if t < opens[b]:
                        t = opens[b]
                    elif t > closes[b]:
                        warp += t - closes[b]
                        t = closes[b]
                w += weights[b]
                a = b
            if warp and hard:
                return False
            allowed -= length - LEN[r] + mu * (warp - WARP[r])
            allowed -= van * ((len(route) > 2) - (len(R[r]) > 2))
            if w > cap:
                allowed -= lam * (w - cap)
            if load[r] > cap:
                allowed += lam * (load[r] - cap)
            done.append((r, route, length, w, warp))
        if allowed < 0:
            return False
        for r, R[r], LEN[r], load[r], WARP[r] in done:  # noqa: B007
            pass
        return True

    def commit_all(new, allowed):
        if commit(new, allowed):
            for r, route in new.items():
                for p in route:
                    rt[p] = r
            return True
        return False

    def rehome(olds, bodies, allowed):
        """Replaces the routes `olds` by these lists of visits, each from its best depot."""
        new = {r: [N + r, N + r] for r in olds}
        for body in bodies:
            if body:
                x, y = D[body[0]], D[body[-1]]
                r0 = min([(x[s] + y[s], s) for s in range(N, V, per)])[1] - N
                for r in range(r0, r0 + per):
                    if len(new.get(r) or R[r]) == 2:
                        new[r] = [N + r, *body, N + r]
                        break
                else:
                    return False
        return commit_all(new, allowed)

    def pen(x):
        return maximum(x, 0)

    def layout():
        """Lays the routes, and an empty one for each depot, end to end in arrays."""
        flat, sizes, rs, spare = [], [], [], -1
        for r, route in enumerate(R):
            if len(route) == 2:
                if r // per == spare:
                    continue
                spare = r // per
            flat += route
            sizes.append(len(route))
            rs.append(r)
        t = np.fromiter(flat, int, len(flat))
        sizes, rs = arr(sizes), arr(rs)
        ends = sizes.cumsum() - 1
        ri = rs.repeat(sizes)
        d = np.zeros(len(t), int)
        d[:-1] = DF[t[:-1] * V + t[1:]]
        leg = d + (d > 0) * S
        leg[ends] = -100000
        d[ends] = -3000
        C = leg.cumsum() - leg
        lo, hi = OPn[t] - C, CLn[t] - C
        M = len(t)
        if any(WARP):
            # Each visit clamps the time to its window. A doubling scan composes the clamps both ways.
            z = np.empty((2, 2 * M), int)
            z[0, :M], z[1, :M] = lo, hi
            z[:, M:] = z[:, M - 1 :: -1]
            z[1, 0], z[0, M] = lo[0], hi[-1]
            k, top = 1, sizes.max()
            while k < top:
                minimum(maximum(z[:, :-k], z[0, k:]), z[1, k:], out=z[:, k:])
                k *= 2
            E, L = z[0, :M], z[1, : M - 1 : -1]
            F, B = np.zeros((2, M), int)
            F[1:] = pen(E[:-1] - hi[1:]).cumsum()
            B[1:] = pen(lo[:-1] - L[1:]).cumsum()
            # F: minus the warp after a visit. B: the warp from it on, if the van is free to come early.
            F -= F[ends].repeat(sizes)
            B = B[ends].repeat(sizes) - B
            E, L = E + C, L + C
        else:
            E = maximum.accumulate(lo) + C
            L = minimum.accumulate(hi[::-1])[::-1] + C
            F = B = np.zeros(M, int)
        return flat, t, sizes, ends, ri, d, C, lo, hi, E, L, (arr(load) - cap)[ri], F, B

    # The pool lists insertions: a gap (after node a: a, or in place of a's successor: V + a),
    # a node, and its legs.
    pool = None
    old = np.full(2 * V, -1)
    alt = np.full(n, 60)
    LIM = None

    def chains(renew):
        """Moves orders: to a gap, or into the place of another order, which moves on in turn."""
        nonlocal pool, old, LIM
        _flat, t, _sizes, _ends, ri, d, _C, _lo, _hi, E, L, X, F, B = layout()
        at = (t < N).nonzero()[0]
        where = np.empty(n, int)
        where[OWN[t[at]]] = at
        before, after = where - 1, where + 1
        x = DF[t[before] * V + t[after]]
        gain = d[before] + d[where] - x
        gain -= (mu * (F[before] + B[after] + pen(E[before] + x + (x > 0) * S - L[after]))).astype(int)
        e1 = ((d > 0) | ((d == 0) & (t >= N))).nonzero()[0]
        keys = np.concatenate((t[e1], t[before] + V))
        II, J = np.concatenate((e1, before)), np.concatenate((e1 + 1, after))
        now = np.full(2 * V, -1)
        now[keys] = t[J]
        KI = np.zeros(2 * V, int)
        KE, KL, KG = np.zeros((3, 2 * V), np.int16)
        x = DF[t[II] * V + t[J]]
        KG[keys] = pen(E[II] + x + (x > 0) * S - L[J])
        KI[keys], KE[keys], KL[keys] = II, E[II], L[J]
        lim = maximum(gain, minimum(alt, LCAP)) + int(LIMIT + LT * temp)
        if renew:
            LIM = (lim.clip(0, 400) // 5 + 2).astype(np.uint8)[OWN[:N]]
            ks = keys
        else:
            same = now == old
            ks = keys[~same[keys]]
        old = now
        a, b = ks % V, now[ks]
        dab = DF[a * V + b]
        found = []
        d8 = minimum(dab // 5, 100).astype(np.uint8)
        for i in range(0, len(ks), 96):
            c = AF.take(a[i : i + 96], 0)
            c += BF.take(b[i : i + 96], 0)
            c -= d8[i : i + 96, None]
            found.append((c < LIM).ravel().nonzero()[0] + i * N)
        f = np.concatenate(found) if found else ks
        k = f // N
        p = f - k * N
        da, db = DF[(a * V)[k] + p], DF[(b * V)[k] + p]
        c = da + db - dab[k]
        ta, tb = da + (da > 0) * np.int16(S), db + (db > 0) * np.int16(S)
        k = ks[k]
        # A gap fits if it starts by u, ends from v on, and lasts w.
        u, v, w = cl16[p] - ta, op16[p] + tb, ta + tb
        e, ll = KE[k], KL[k]
        x = maximum(maximum(e - u, v - ll), w - ll + e) - KG[k]
        ok = ((x - SL) * np.float32(mu) + c < LIM[p] * np.float32(5)).nonzero()[0]
        part = [x[ok] for x in (k, p, c, u, v, w)]
        if renew:
            pool = part
        else:
            ok = same[pool[0]].nonzero()[0]
            pool = [np.concatenate((x[ok], y)) for x, y in zip(pool, part)]
        k, p, c, u, v, w = pool
        INFO["pool"] = len(k)
        e, ll = KE[k], KL[k]
        x = maximum(maximum(e - u, v - ll), w - ll + e)
        c = (maximum(x, 0) - KG[k]) * np.float32(mu) + c
        ok = (c < (lim + CUT).astype(np.float32)[OWN[:N]][p]).nonzero()[0]
        k, p, c = k[ok], p[ok], c[ok].astype(int)
        o, i, swap = OWN[p], KI[k], k >= V
        me = where[o]
        counts = arr(count)
        price = (guide * PRICE).astype(int)
        price -= price[t[where]][OWN[:N]]
        c += price[p]
        pt = PL[t]
        pp = PL[p]
        j = i + swap  # the position of the order pushed out, if any
        same_route = ri[i] == ri[me]
        stay = pp == pt[me]
        ok = (me != i) & (me != j + 1) & ~(stay & same_route)
        ok &= (counts < HOLDS)[pp] | stay | (swap & (pt[j] == pp))
        ok = ok.nonzero()[0]
        k, p, c, o, j, swap, same_route = k[ok], p[ok], c[ok], o[ok], j[ok], swap[ok], same_route[ok]
        q = np.where(swap, OWN[t][j], n)
        q[q == o] = n  # another place for the same order, in the same gap
        WO = np.append(Wn[t[where]], 0)
        w, wq = WO[o], WO[q]
        x = X[j] - same_route * w
        cost = c + lam * (pen(x + w - wq) - pen(x)) - np.append(gain, 0)[q]
        cost += noise(len(k)) * (JIT * temp)
        code = (cost.astype(int) << 20) + np.arange(len(k))
        plain = q == n
        a = plain.nonzero()[0]
        val = np.full(n + 1, NONE)
        minimum.at(val, o[a], code[a])
        alt[:] = val[:n] >> 20
        levels = [val]
        jobs, origin = [], cur[:]
        relief = lam * (pen(X[where]) - pen(X[where] - WO[:n]))
        if DIS:
            # Dissolve a string: each of its orders goes to its own best gap elsewhere.
            a = a[~swap[a]]
            b = a[~same_route[a] | (abs(j[a] - where[o[a]]) > 4)]
            away = np.full(n + 1, 3000 << 20)
            minimum.at(away, o[b], code[b])
            away = away[OWN[t]]
            y = ((away >> 20) - d * (d > 0)).cumsum()
            Q = Wn[t].cumsum()
            s = np.arange(1, len(t) - 1)
            e = minimum(s + SPANS, len(t) - 2)
            x = (
                y[e]
                - (y[:-2] + d[:-2])
                + DF[t[:-2] * V + t[e + 1]]
                - lam * minimum(pen(X[1:-1]), Q[e] - Q[:-2])
            )
            x[(t[s] >= N) | (t[e] >= N) | (e == s)] = 9999
            al = noise(x.size).reshape(x.shape) * (temp * HOT)
            x -= al + (JIT * temp * (DIS - 1)) * SPANS
            y, s = (x < 0).nonzero()
            for x, al, s, e in zip(
                x[y, s].tolist(), al[y, s].tolist(), (s + 1).tolist(), (e[y, s] + 1).tolist()
            ):
                jobs.append((x, al, s, e))
            jobs.sort()
            taken, chosen = set(), []
            if jobs:
                y = away & MASK
                stuck, to_gap, to_node = (away >= 3000 << 20).tolist(), (k[y] % V).tolist(), p[y].tolist()
            for x, al, s, e in jobs:
                if s not in taken and e not in taken and s + 1 not in taken:
                    taken.update(range(s - 1, e + 1))
                    if not any(stuck[s:e]):
                        chosen.append((x, al, to_gap[s:e], to_node[s:e], 8))
            jobs = chosen
        moved, gaps = set(), {-2}
        jobs.sort(key=lambda job: job[0])
        for _, al, gs, ps, kind in jobs:
            if not gaps.isdisjoint(gs):
                continue
            gone = [origin[owner[x]] for x in ps]
            if not moved.isdisjoint(gone) or any([x in gone for x in gs]):
                continue
            new = {}
            for x in gone:
                r = rt[x]
                if r not in new:
                    new[r] = R[r][:]
                new[r].remove(x)
                count[place[x]] -= 1
            fits = True
            for a, x in zip(gs, ps):
                r = rt[a]
                if r not in new:
                    new[r] = R[r][:]
                new[r].insert(new[r].index(a) + 1, x)
                al -= price[x]
                x = place[x]
                count[x] += 1
                if count[x] > holds[x]:
                    fits = False
            stat[kind] += 1
            if fits and commit(new, al):
                stat[kind + 1] += 1
                moved.update(gone)
                gaps.update(gone, gs)
                for x in gone:
                    rt[x] = -1
                for a, x in zip(gs, ps):
                    rt[x] = rt[a]
                    cur[owner[x]] = x
            else:
                for x, y in zip(gone, ps):
                    count[place[x]] += 1
                    count[place[y]] -= 1
        a = (~plain).nonzero()[0]
        o2, q2, code2 = o[a], q[a], code[a]
        floor = (
            np.append(gain, 0) - (0 if CLAMP else 999)
        ) << 20  # an order that gains by moving can do so alone
        for _ in range(DEPTH):
            prev, val = maximum(val, floor), levels[0].copy()
            minimum.at(val, o2, code2 + ((prev & ~MASK) + (int(CB * temp) << 20))[q2])
            levels.append(val)
        x = X[where]
        allowed = noise(n) * temp
        score = (val[:n] >> 20) - gain - relief - allowed + (gain == 0) * (ZP * temp)
        # Two orders that take each other's places.
        f = o2 * n + q2
        TABLE[f] = a
        back = TABLE[q2 * n + o2]
        TABLE[f] = -1
        m = ((back >= 0) & (o2 < q2)).nonzero()[0]
        a, back = a[m], back[m]
        oa, ob = o[a], o[back]
        dw = (WO[oa] - WO[ob]) * ~same_route[a]
        xa, xb = x[oa], x[ob]
        s = c[a] + c[back] - gain[oa] - gain[ob] + lam * (pen(xa - dw) + pen(xb + dw) - pen(xa) - pen(xb))
        m = ((s != 0) & (s + JIT * temp < allowed[oa])).nonzero()[0]
        s = s[m] - allowed[oa[m]]
        a, back = a[m], back[m]
        heads = (score < JIT * temp * MARG).nonzero()[0]
        if not len(k):
            return
        steps = np.full((DEPTH + 2, len(heads) + len(a)), -1)
        h, H = heads, len(heads)
        for level in range(DEPTH + 1):
            y = levels[DEPTH - level][h]
            good = y < NONE >> 1
            y = (y & MASK) * good
            steps[level, :H] = np.where(good, y, -1)
            h = np.where(good, q[y], n)
        steps[0, H:], steps[1, H:] = a, back
        steps = steps[:, np.concatenate((score[heads], s)).argsort()].T
        qs = q[steps]
        qs[steps < 0] = n
        steps = steps[~((qs[:, :-1] == o[steps[:, :1]]) & (steps[:, 1:] >= 0)).any(1)]
        # Of the chains that end alike, only the best can be made.
        final = steps[np.arange(len(steps)), (steps >= 0).sum(1) - 1]
        steps = steps[np.sort(np.unique(o[final], return_index=True)[1])]
        outs = np.append(t[where], -1)[q[steps]]
        ps = np.where(steps < 0, -1, p[steps])
        for allow, gs, ps, outs in zip(
            (allowed[o[steps[:, 0]]] - (price[ps] * (steps >= 0)).sum(1)).tolist(),
            np.where(steps < 0, -1, k[steps] % V).tolist(),
            ps.tolist(),
            outs.tolist(),
        ):
            head = origin[owner[ps[0]]]
            if head in moved or not moved.isdisjoint(outs) or not gaps.isdisjoint(gs):
                continue
            stat[0] += 1
            r = rt[head]
            route = R[r][:]
            route.remove(head)
            new = {r: route}
            gone, put = [head], []
            for a, p, out in zip(gs, ps, outs):
                r = rt[a]
                if r < 0 or p < 0 or a in gone:
                    break
                route = new.get(r)
                if route is None:
                    route = new[r] = R[r][:]
                i = route.index(a) + 1
                put.append((p, r))
                if out >= 0 and out != head:
                    if route[i] != out or out in gone:
                        break
                    route[i] = p
                    gone.append(out)
                    continue
                route.insert(i, p)
                for x in gone:
                    count[place[x]] -= 1
                fits = True
                for x, _ in put:
                    x = place[x]
                    count[x] += 1
                    if count[x] > holds[x]:
                        fits = False
                if fits and commit(new, allow):
                    stat[1] += 1
                    moved.update(gone)
                    gaps.update(gone)
                    gaps.update(gs)
                    gaps.discard(-1)
                    for x in gone:
                        rt[x] = -1
                    for x, r in put:
                        rt[x] = r
                        cur[owner[x]] = x
                else:
                    for x in gone:
                        count[place[x]] += 1
                    for x, _ in put:
                        count[place[x]] -= 1
                break

    TABLE = np.full(n * n, -1, np.int32)

    def strings():
        """Moves and reverses strings of visits, and trades strings or tails between routes."""
        flat, t, sizes, ends, ri, d, C, lo, hi, E, L, X, F, B = layout()
        M = len(t)
        P = np.empty((M, M), np.int16)
        for i in range(0, M, 48):  # the matrix is symmetric, so gather half
            block = DM.take(t[i : i + 48], 0).take(t[i:], 1, mode="wrap")
            P[i : i + 48, i:] = block
            P[i + 48 :, i : i + 48] = block[:, 48:].T
        PF = P.ravel()
        d16 = d.astype(np.int16)
        Q = Wn[t].cumsum()
        last, start = ends.repeat(sizes), (ends - sizes + 1).repeat(sizes)
        moves = []
        give = 0 if hard else min(int(1.5 * temp / mu), 150)
        GAP = F.copy()
        GAP[:-1] += B[1:]

        # Strings s..e, with the times that they allow forwards and backwards.
        s = ((t < N) & (np.roll(d, 1) != 0)).nonzero()[0]
        e = minimum(s + np.arange(SEG)[:, None], M - 2)
        Ce, Cs = C[e], C[s]
        late, early = hi[e], lo[e]
        rlate, rearly = late + 2 * Ce, early + 2 * Ce
        rok = np.ones(e.shape, bool)
        for z in range(1, SEG):
            minimum(late[z], late[z - 1], out=late[z])
            maximum(early[z], early[z - 1], out=early[z])
            rok[z] = rok[z - 1] & (rearly[z] <= rlate[z - 1] + give)
            minimum(rlate[z], rlate[z - 1], out=rlate[z])
            maximum(rearly[z], rearly[z - 1], out=rearly[z])
        f = ((e < last[s]) & (d[e] != 0)).ravel().nonzero()[0]
        s, e, rok = s[f % len(s)], e.ravel()[f], rok.ravel()[f]
        Cs, Ce = C[s], C[e]
        dur = Ce - Cs
        late, early = late.ravel()[f] + Cs, early.ravel()[f] + Ce
        rlate, rearly = rlate.ravel()[f] - Ce, rearly.ravel()[f] - Cs
        cut = d[s - 1] + d[e]
        rok &= dur > 0
        m = rok.nonzero()[0]
        a, b = s[m] - 1, e[m] + 1
        da, db = PF[a * M + b - 1], PF[(a + 1) * M + b]
        allowed = noise(len(m)) * (temp * ST)
        x = E[a] + da + S
        y = minimum(x, rlate[m])
        c = (
            da
            + db
            - cut[m]
            - allowed
            + mu * (x - y + pen(maximum(y + dur[m], rearly[m]) + db + S - L[b]) + F[a] + B[b])
        )
        ok = (c < 0).nonzero()[0]
        moves += zip(
            c[ok].tolist(),
            allowed[ok].tolist(),
            [1] * len(ok),
            (a[ok] + 1).tolist(),
            (b[ok] - 1).tolist(),
            a[ok].tolist(),
            a[ok].tolist(),
        )
        w = Q[e] - Q[s - 1]
        gain = cut - PF[(s - 1) * M + e + 1]
        relief = lam * (pen(X[s]) - pen(X[s] - w)) + van * ((s - 1 == start[s]) & (e + 1 == last[s]))
        relief -= (
            mu
            * (F[s - 1] + B[e + 1] + pen(E[s - 1] + cut - gain + S - L[e + 1]) + pen(OPn[t[s]] - late))
            * (F[start[s]] < 0)
        )
        allowed = noise(len(s)) * (temp * ST)
        if len(s) > SEGS:
            m = (-(gain + relief * 0.3 + allowed + noise(len(s)) * 40 - (e - s) * 4)).argpartition(SEGS)[
                :SEGS
            ]
        else:
            m = np.arange(len(s))
        back = m[rok[m]]
        flip = np.arange(len(m) + len(back)) >= len(m)
        hd, tl = np.concatenate((s[m], e[back])), np.concatenate((e[m], s[back]))
        late, early = np.concatenate((late[m], rlate[back])), np.concatenate((early[m], rearly[back]))
        m = np.concatenate((m, back))
        c = P.take(hd, 0).ravel()
        c[:-1] += P.take(tl, 0).ravel()[1:]
        c = c.reshape(-1, M)
        c -= d16
        f = (
            (c < minimum(gain + minimum(relief, 60) + allowed, 2000)[m].astype(np.int16)[:, None])
            .ravel()
            .nonzero()[0]
        )
        k = f // M
        i = f - k * M
        ok = ((E[i] - (OPT + give // 2) <= late[k]) & (early[k] <= L[i + 1] + (OPT + give // 2))).nonzero()[0]
        k, i, c = k[ok], i[ok], c.ravel()[f[ok]]
        g = m[k]
        s, e = s[g], e[g]
        own = ri[i] == ri[s]
        da, db = PF[hd[k] * M + i], PF[tl[k] * M + i + 1]
        saved = own * minimum(gain[g] + dur[g] + S, OPT)
        x = E[i] + da + (da > 0) * S - saved * (i > e)
        c = c - gain[g] + ~own * (lam * (pen(X[i] + w[g]) - pen(X[i])) - relief[g])
        y = minimum(x, late[k])
        c += mu * (
            x
            - y
            + pen(maximum(y + dur[g], early[k]) + db + (db > 0) * S - L[i + 1] - saved * (i < s))
            + GAP[i]
        )
        ok = (
            ((i < s - 1) | (i > e)) & (c < allowed[g]) & (abs(c) > 1e-3) & ((d[i] > 0) | (t[i] >= N))
        ).nonzero()[0]
        al = allowed[g[ok]]
        moves += zip(
            (c[ok] - al).tolist(),
            al.tolist(),
            flip[k[ok]].tolist(),
            s[ok].tolist(),
            e[ok].tolist(),
            i[ok].tolist(),
            i[ok].tolist(),
        )

        # Crossings: edges i and j, of two routes, trade their ends.
        bonus = d16[:-1] + ((t[:-1] >= N) | (t[1:] >= N)) * np.int16(60)
        bonus[(d[:-1] == 0) & (t[:-1] < N)] = -3000
        G = P[:-1, 1:] + P[1:, :-1]
        G -= bonus
        f = ((bonus + np.int16(XTHR + temp))[:, None] > G).ravel().nonzero()[0]
        i = f // (M - 1)
        j = f - i * (M - 1)
        ok = ((j > last[i]) & (E[i] <= L[j + 1] + give) & (E[j] <= L[i + 1] + give)).nonzero()[0]
        i, j = i[ok], j[ok]
        da, db = PF[i * M + j + 1], PF[j * M + i + 1]
        miss = pen(E[i] + da + S - L[j + 1]) + pen(E[j] + db + S - L[i + 1]) + GAP[i] + GAP[j]
        ok = (miss <= 20 + give).nonzero()[0]
        ok = ok[(ri[i[ok]] * NR + ri[j[ok]]).argsort(kind="stable")]
        i, j, da, db, miss = i[ok], j[ok], da[ok], db[ok], miss[ok]
        c = da + db - d[i] - d[j] + (0 if hard else mu * 0.7) * miss
        shift = Q[i] - Q[start[i]] - Q[j] + Q[start[j]]
        xi, xj = X[i], X[j]
        base = pen(xi) + pen(xj)
        DT = DD.take(t, 1)
        si, sj, li, lj = start[i], start[j], last[i], last[j]
        tails = lam * (pen(xj + shift) + pen(xi - shift) - base) - d[i] - d[j] + mu * miss
        for x, sx, y, ly, dd in ((i, si, j, lj, da), (j, sj, i, li, db)):
            head, tail = x > sx, y + 1 < ly
            first, final = np.where(head, sx + 1, y + 1), np.where(tail, ly - 1, x)
            tails += (
                ((DT.take(first, 1) + DT.take(final, 1)).min(0) + van) * (head | tail)
                - van * (last[x] > sx + 1)
                + dd * (head & tail)
                - d[sx] * head
                - d[ly - 1] * tail
            )
        allowed = noise(len(i)) * (temp * XT)
        ok = (
            (tails < allowed) & (abs(tails) > 1e-3) & ((i > si) | (j > sj)) & ((i + 1 < li) | (j + 1 < lj))
        ).nonzero()[0]
        moves += zip(
            (tails - allowed)[ok].tolist(),
            allowed[ok].tolist(),
            [2] * len(ok),
            i[ok].tolist(),
            i[ok].tolist(),
            j[ok].tolist(),
            j[ok].tolist(),
        )
        # Two crossings of the same two routes trade the strings between them.
        pair = ri[i] * NR + ri[j]
        own = np.arange(len(i))
        more = minimum(pair.searchsorted(pair, "right") - own - 1, 40)
        a = own.repeat(more)
        b = np.arange(len(a)) - (more.cumsum() - more - own - 1)[a]
        ok = (
            (c[a] + c[b] < allowed[a] + minimum(lam * base, 100)[a]) & (i[b] > i[a]) & (j[b] > j[a])
        ).nonzero()[0]
        a, b = a[ok], b[ok]
        x = shift[b] - shift[a]
        x = c[a] + c[b] + lam * (pen(xi[a] - x) + pen(xj[a] + x) - base[a])
        ok = ((x < allowed[a]) & (x != 0)).nonzero()[0]
        a, b = a[ok], b[ok]
        moves += zip(
            (x[ok] - allowed[a]).tolist(),
            allowed[a].tolist(),
            [3] * len(a),
            i[a].tolist(),
            i[b].tolist(),
            j[a].tolist(),
            j[b].tolist(),
        )

        moves.sort()
        used = set()
        for _, allow, kind, s, e, i, j in moves[:400]:
            if kind < 2:
                if s - 1 in used or e in used or i in used:
                    continue
                body = flat[s : e + 1]
                r, r2 = rt[body[0]], rt[flat[i]]
                route = R[r][:]
                x = route.index(body[0])
                if route[x : x + len(body)] != body or flat[i] in body:
                    continue
                del route[x : x + len(body)]
                new = {r: route}
                if r2 != r:
                    route = new[r2] = R[r2][:]
                x = route.index(flat[i]) + 1
                route[x:x] = body[::-1] if kind else body
                stat[2] += 1
                if commit(new, allow):
                    for x in body:
                        rt[x] = r2
                    used.update((s - 1, e, i))
                    stat[3] += 1
                continue
            if s in used or e in used or i in used or j in used:
                continue
            r, r2 = rt[flat[s]], rt[flat[i]]
            if r == r2 or rt[flat[e]] != r or rt[flat[j]] != r2:
                continue
            one, two = R[r], R[r2]
            x, y = one.index(flat[s]) + 1, two.index(flat[i]) + 1
            if kind == 2:
                stat[4] += 1
                done = rehome((r, r2), (one[1:x] + two[y:-1], two[1:y] + one[x:-1]), allow)
                stat[5] += done
            else:
                x2, y2 = one.index(flat[e]) + 1, two.index(flat[j]) + 1
                if x2 < x or y2 < y:
                    continue
                stat[6] += 1
                done = commit_all(
                    {r: one[:x] + two[y:y2] + one[x2:], r2: two[:y] + one[x:x2] + two[y2:]}, allow
                )
                stat[7] += done
            if done:
                used.update((s, e, i, j))

    best = sum(LEN), R[:]
    began, wall_began = clock(), monotonic()
    span, wall_span = max(deadline - began, 1e-3) * SHARE, max(wall_deadline - wall_began, 1e-3) * SHARE
    it = spent = van = 0
    lam, mu = L0, 0.5
    while (f := max((clock() - began) / span, (monotonic() - wall_began) / wall_span)) < 1:
        temp = A0 * (A1 / A0) ** f**PW
        # The price of overload follows a falling target for the overload per van.
        target = OV0 * (OV1 / OV0) ** f * sum(load) / cap
        lam = min(max(lam * (1.06 if sum([w - cap for w in load if w > cap]) > target else 0.95), 0.3), LMAX)
        mu = min(max(mu * (1.07 if sum(WARP) > n * TW0 * (TW1 / TW0) ** f else 0.94), MUMIN), 20.0)
        van = VAN * temp
        guide = (1 - f) ** FADE
        x = clock()
        chains(it % RENEW == 0)
        spent += clock() - x
        if it % EVERY == 0:
            strings()
        if it % 8 == 0:
            for r, route in enumerate(R):
                if len(route) > 2:
                    x, y = D[route[1]], D[route[-2]]
                    if min([x[s] + y[s] for s in range(N, V, per)]) < x[N + r] + y[N + r]:
                        rehome((r,), (route[1:-1],), 0)
        it += 1
        if max(load) <= cap and not any(WARP) and sum(LEN) < best[0]:
            best = sum(LEN), R[:]
    INFO.update(mu=round(mu, 2), soft=sum(LEN), warp=sum(WARP))

    guide = 0
    # Squeeze the warp out, and move whatever is still late by force.
    for i in range(10):
        if not any(WARP) or clock() > deadline:
            break
        mu = min(mu * FIX, 30.0)
        chains(i % 3 == 2)
        strings()
    INFO["left"] = sum(WARP)
    homeless = []
    for r, route in enumerate(R):
        if WARP[r]:
            kept = route[:1]
            t = OP[route[0]]
            for p in route[1:-1]:
                d = D[kept[-1]][p]
                x = max(t + (d and d + S), OP[p])
                if x > CL[p] or x + S + D[p][route[0]] > CL[route[0]]:
                    homeless.append(p)
                    count[place[p]] -= 1
                else:
                    kept.append(p)
                    t = x
            commit({r: kept + route[:1]}, NONE)
    hard, mu = True, 30.0
    for p in homeless:
        flat, t, _sizes, _ends, ri, d, _C, _lo, _hi, E, L, X, _F, _B = layout()
        ways = []
        for q in (OWN[:N] == owner[p]).nonzero()[0].tolist():
            if count[place[q]] < holds[place[q]]:
                x = DM[q][t].astype(int)
                y = x + (x > 0) * S
                c = x[:-1] + x[1:] - d[:-1] + lam * (pen(X + NW[q]) - pen(X))[:-1]
                c[(maximum(E + y, OP[q])[:-1] > minimum(L - y, CL[q])[1:]) | (d[:-1] < 0)] = NONE
                ways.append((c.min(), q, int(c.argmin())))
        _, q, i = min(ways)
        r = int(ri[i])
        x = R[r].index(flat[i]) + 1
        if not commit({r: R[r][:x] + [q] + R[r][x:]}, NONE):
            R[:] = best[1]
            WARP[:] = [0] * NR
            break
        count[place[q]] += 1
    INFO.update(
        lam=round(lam, 2),
        sweeps=it,
        chains=round(spent, 2),
        stat=stat,
        end=sum(LEN),
        over=sum(max(w - cap, 0) for w in load),
    )

    def polish(new_temp, new_lam, rounds):
        """A few more sweeps, after the caller has changed R."""
        nonlocal temp, lam, van
        temp, lam, van = new_temp, new_lam, 0
        rt[:N] = [-1] * N
        count[:] = [0] * len(count)
        for r, route in enumerate(R):
            load[r] = sum(map(wof, route))
            LEN[r] = sum([D[a][b] for a, b in itertools.pairwise(route)])
            for p in route[1:-1]:
                rt[p], cur[owner[p]] = r, p
                count[place[p]] += 1
        for i in range(rounds):
            strings()
            chains(i == 0)

    return *best, polish
