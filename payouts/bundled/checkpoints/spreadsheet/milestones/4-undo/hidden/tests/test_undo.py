import pytest


@pytest.fixture
def listen(sheet):
    def listen():
        sheet.subscribe((heard := []).append)
        return heard

    return listen


@pytest.fixture
def calls(sheet):
    """The first argument of each call of SLOW(label, ...), which gives the sum of the rest."""
    calls = []

    def slow(label, *rest):
        calls.append(label)
        return sum(sum(value) if isinstance(value, list) else value or 0 for value in rest)

    sheet.define("SLOW", slow)
    return calls


def test_nothing_to_undo_or_redo(sheet):
    assert sheet.undo() is False and sheet.redo() is False


def test_every_kind_of_step_is_undone_and_redone(sheet, fill, texts, check):
    states = [texts()]
    for method, *arguments in [
        *(("set", "A1", "1"), ("set", "A2", "2"), ("set", "B3", "= sum(a1:a2)+a2"), ("copy", "A1:B3", "B2")),
        *(("insert_rows", 2, 2), ("insert_columns", "A"), ("set", "B1", ""), ("delete_rows", 4)),
        ("delete_columns", "B"),
    ]:
        getattr(sheet, method)(*arguments)
        states.append(texts())
    for state in reversed(states[:-1]):
        assert sheet.undo() is True and texts() == state
    assert sheet.undo() is False
    for state in states[1:]:
        assert sheet.redo() is True and texts() == state
    assert sheet.redo() is False


def test_undoing_a_deletion_brings_references_back(sheet, fill, check):
    fill(A1="=A2*2", A2="4")
    sheet.delete_rows(2)
    check(A1="#REF!")
    sheet.undo()
    check(A1=8)
    fill(A2="5")
    check(A1=10)


def test_a_new_step_discards_the_redo(sheet, fill, texts):
    fill(A1="1", A2="2")
    sheet.undo()
    fill(A3="3")
    assert sheet.redo() is False and texts() == dict(A1="1", A3="3")


def test_a_call_that_changes_nothing_is_no_step(sheet, fill, texts):
    fill(A1="1", A2="2")
    sheet.undo()
    fill(A1="1", B1="")
    sheet.insert_rows(9)
    sheet.copy("A1", "A1")
    with pytest.raises(ValueError):
        fill(A1="=(")
    with sheet.transaction():
        fill(A1="5")
        fill(A1="1")
    assert sheet.redo() and texts() == dict(A1="1", A2="2")
    assert sheet.undo() and sheet.undo() and texts() == {}


def test_a_transaction_is_one_step(sheet, fill, texts, check):
    fill(A1="1")
    with sheet.transaction():
        fill(A1="2", B1="=A1*2")
        check(B1=4)
        with sheet.transaction():
            sheet.insert_rows(1)
        fill(A2="3")
    assert sheet.undo() and texts() == dict(A1="1")
    assert sheet.redo() and texts() == dict(A2="3", B2="=A2*2")


def test_a_failed_transaction_leaves_no_trace(sheet, fill, texts, check, listen):
    fill(A1="1", B1="=A1", C1="later")
    sheet.undo()
    heard = listen()
    with pytest.raises(KeyError), sheet.transaction():
        fill(A1="2")
        check(B1=2)
        with sheet.transaction():
            sheet.delete_columns("A")
        raise KeyError
    check(B1=1)
    assert texts() == dict(A1="1", B1="=A1") and heard == []
    assert sheet.redo() and sheet.text("C1") == "later"


def test_an_inner_failure_takes_back_only_its_own(sheet, fill, texts):
    with sheet.transaction():
        fill(A1="outer")
        with pytest.raises(KeyError), sheet.transaction():
            fill(A1="inner", A2="inner")
            raise KeyError
        fill(A3="after")
    assert texts() == dict(A1="outer", A3="after")
    assert sheet.undo() and texts() == {}


def test_no_undo_in_a_transaction(sheet, fill):
    fill(A1="1")
    with sheet.transaction():
        for method in (sheet.undo, sheet.redo):
            with pytest.raises(RuntimeError):
                method()
    assert sheet.text("A1") == "1"


def test_listeners_hear_of_changed_values_only(sheet, fill, listen):
    fill(A1="1", B1="=A1*2", C1="=A1>0", aa9="=SUM(A1:B1)", D1="7")
    heard = listen()
    fill(a1="2")
    fill(A1="=1+1")
    fill(D1="")
    sheet.undo()
    sheet.redo()
    assert heard == [{"A1": 2, "B1": 4, "AA9": 6}, {"D1": None}, {"D1": 7}, {"D1": None}]


def test_what_counts_as_a_change(fill, listen):
    fill(A1="1", B1="=1/0")
    heard = listen()
    fill(B1="=2/0")
    assert heard == []
    fill(A1="=TRUE", B1="=NOPE()", C1="0")
    assert heard[0]["A1"] is True and heard[1]["B1"].code == "#NAME?" and heard[2:] == [{"C1": 0}]


def test_one_announcement_for_a_step(sheet, fill, listen):
    fill(A1="1", A2="1", A3="3")
    heard = listen()
    sheet.insert_rows(1)
    assert heard == [{"A1": None, "A3": 1, "A4": 3}]
    with sheet.transaction():
        fill(B1="5", A2="9")
        fill(A2="1", B2="=B1")
        assert len(heard) == 1
    assert heard[1:] == [{"B1": 5, "B2": 5}]


def test_listeners_can_read_and_can_leave(sheet, fill, listen):
    fill(B1="=A1+1")
    seen = []
    leave, heard = sheet.subscribe(lambda changes: seen.append(sheet.value("B1"))), listen()
    fill(A1="1")
    leave()
    fill(A1="2")
    assert seen == [2] and len(heard) == 2


def test_what_a_function_is_given(sheet, fill, check):
    given = []
    sheet.define("Spy", lambda *arguments: given.append(arguments) or "done")
    fill(A2="3", B1="words", A1="1", D1='=spy(A1, C1, A1:B3, C1:C2, "x", 1<2)')
    check(D1="done")
    assert given == [(1, None, [1, "words", 3], [], "x", True)]


def test_what_a_function_may_return(sheet, results):
    sheet.define("PICK", lambda number: [3, 0.5, "text", False, None, [1]][int(number)])
    results({"=PICK(0)": 3, "=PICK(1)*2": 1, "=PICK(2)": "text", "=PICK(3)": False})
    results(dict.fromkeys(("=PICK(4)", "=PICK(5)", "=PICK(6)", "=PICK()"), "#VALUE!"))


def test_a_function_is_not_called_with_errors(fill, results, calls):
    fill(A2="=1/0", B1="=10^999")
    results({'=SLOW("a",A2,B1)': "#DIV/0!", '=SLOW("b",1,A1:B2)': "#NUM!"})
    assert calls == []


def test_defining_updates_formulas_and_is_no_step(sheet, fill, check, listen):
    fill(A1="=RATE()", B1="=A1*2")
    check(B1="#NAME?")
    heard = listen()
    sheet.define("rate", lambda: 2)
    sheet.define("RATE", lambda: 3)
    assert heard == [{"A1": 2, "B1": 4}, {"A1": 3, "B1": 6}]
    sheet.undo()
    check(A1=3, B1=None)
    (other := type(sheet)()).set("A1", "=RATE()")
    assert other.value("A1").code == "#NAME?"


def test_names_that_cannot_be_defined(sheet):
    for name in ("sum", "IF", "true", "FALSE", "", "A1", "MY_RATE"):
        with pytest.raises(ValueError):
            sheet.define(name, lambda: 1)


@pytest.mark.parametrize("listeners", [0, 2])
def test_only_what_a_change_reaches_is_worked_out_again(sheet, fill, check, calls, listen, listeners):
    fill(A1="1", A2="2", B1='=SLOW("left",A1)', B2='=SLOW("right",A1)', B3='=SLOW("apart",A2)')
    fill(C1='=SLOW("both",B1,B2,A1)', D1='=SLOW("range",A2:A5)')
    for _ in range(listeners):
        listen()
    check(C1=3, B3=2, D1=2)
    for change, reached, values in [
        (lambda: fill(A1="5"), ["both", "left", "right"], dict(C1=15, B3=2, D1=2)),
        (lambda: fill(A4="1"), ["range"], dict(C1=15, B3=2, D1=3)),
        (sheet.undo, ["range"], dict(C1=15, B3=2, D1=2)),
        (sheet.redo, ["range"], dict(C1=15, B3=2, D1=3)),
        (lambda: sheet.copy("A1", "A6"), [], dict(C1=15, B3=2, D1=3)),
        (lambda: fill(A1="5"), [], dict(C1=15, B3=2, D1=3)),
        (lambda: fill(B1='=SLOW("left",7)'), ["both", "left"], dict(C1=17, B3=2, D1=3)),
        (lambda: fill(A1="6"), ["both", "right"], dict(C1=19, B3=2, D1=3)),
    ]:
        calls.clear()
        change()
        check(**values)
        check(**values)
        assert len(calls) == len(set(calls)) and set(calls) <= set(reached)


def test_a_change_at_the_head_of_a_long_chain_is_announced_and_undone(sheet, check, listen):
    with sheet.transaction():
        for row in range(2, 3001):
            sheet.set(f"A{row}", f"=A{row - 1}+1")
    heard = listen()
    sheet.set("A1", "1")
    assert heard == [{f"A{row}": row for row in range(1, 3001)}]
    sheet.undo()
    check(A3000=2999)
