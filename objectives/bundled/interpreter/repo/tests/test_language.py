import subprocess

import pytest

OUTPUTS = {
    "print([7 / 2, -7 / 2, -7 % 3, 7 % -3, 7 / 2.0]);": "[3, -3, -1, 1, 3.500000]",
    'print([1 == 1.0, 1 == true, [] == [], "a" == "a", nil != false]);': "[true, false, false, true, true]",
    'print([0 and "yes", nil or 2, not "", false and 1]);': "[yes, 2, false, false]",
    'let m = {2: 1, "a": nil}; m[1] = [m[9]]; remove(m, 2); print(m);': "{a: nil, 1: [nil]}",
    "print(type(has_time()));": "bool",
    "let n = 4294967296; print([n * n * n, -n * n / 3, (n * n + 5) % n]);": (
        "[79228162514264337593543950336, -6148914691236517205, 5]"
    ),
    "let x = 1; { let x = 2; x = 3; } print(x);": "1",
    "let f = []; for (i in 0..2) { push(f, fn () { i = i + 5; return i; }); }"
    "f[0](); print([f[0](), f[1]()]);": ("[10, 6]"),
    "let a = [1, 2]; for (x in a) { push(a, x); } print(a);": "[1, 2, 1, 2]",
    "for (i in 0..9) { if (i < 2) { continue; } print(i); break; }": "2",
    "class A { fn f() { return this.x; } }"
    "class B < A { fn init(x) { this.x = x; } } let f = B(4).f; print(f());": "4",
    "class A { fn f() { return 1; } } let a = A();"
    "a.f = fn () { return 2; }; print([a.f(), A().f()]);": "[2, 1]",
    "fn f() { try { throw [1]; } catch (e) { return e; } } print(f());": "[1]",
    'let l = len; print([l("ab"), type(l), slice("abc", 1, 3), int(-2.5), chr(ord("a") + 1)]);': (
        "[2, function, bc, -2, b]"
    ),
}
ERRORS = {
    "type error": [
        "1 + true",
        '"a" * 2',
        "[] + []",
        '1 < "a"',
        "[1][0.0]",
        "nil()",
        "3.x",
        "1.5 % 2",
        "({})[true]",
    ],
    "index out of range": ["[1][-1]", '"a"[1]', "pop([])", "slice([1], 1, 0)"],
    "division by zero": ["1 / 0", "1.0 / 0", "1 % 0"],
    "no such field": ["A().x"],
    "wrong number of arguments": ["A(1)", "len()", "(fn (x) {})()"],
}


def run(script):
    return subprocess.check_output(["sh", "run.sh"], input=script, text=True)


@pytest.mark.parametrize("script", OUTPUTS)
def test_the_output_is_exact(script):
    assert run(script) == f"{OUTPUTS[script]}\n"


@pytest.mark.parametrize("error", ERRORS)
def test_a_mistake_throws_its_error(error):
    tries = "".join(f"try {{ print({code}); }} catch (e) {{ print(e); }}" for code in ERRORS[error])
    assert run(f"class A {{}} {tries}") == f"{error}\n" * len(ERRORS[error])
