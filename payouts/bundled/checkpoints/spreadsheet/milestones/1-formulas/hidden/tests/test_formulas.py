import pytest


def test_an_empty_cell(sheet, fill, check):
    assert sheet.text("C7") == ""
    fill(A1="5", B1="=A1")
    check(C7=None, B1=5)
    fill(A1="")
    assert sheet.text("A1") == ""
    check(A1=None, B1=0)


def test_typed_numbers(sheet, check):
    for text, number in {"12": 12, "-0.5": -0.5, "+3.": 3, ".25": 0.25, "  7 ": 7, "007": 7}.items():
        sheet.set("A1", text)
        assert sheet.text("A1") == text
        check(A1=number)


def test_anything_else_is_text(sheet, check):
    for text in ("hello", " padded ", "1e3", "1,000", "1_000", "nan", "inf", "1.2.3", "-", ".", " =1+1", " "):
        sheet.set("A1", text)
        assert sheet.text("A1") == text
        check(A1=text)


def test_addresses_in_any_case(sheet, fill, check):
    fill(a1="1", Aa1="2", zzz1000000="4", B1="= a1+AA1 +  ZzZ1000000")
    check(A1=1, AA1=2, b1=7)
    assert sheet.text("b1") == "= a1+AA1 +  ZzZ1000000"


def test_bad_addresses(sheet):
    for address in ("", "A", "1", "A0", "A01", "AAAA1", "1A", "A-1", "A1B", "A 1", "É1"):
        for call in (sheet.value, sheet.text, lambda address: sheet.set(address, "1")):
            with pytest.raises(ValueError):
                call(address)


def test_sheets_are_independent(sheet, fill, check):
    other = type(sheet)()
    fill(A1="1", B1="=A1")
    other.set("B1", "=A1+5")
    check(B1=1)
    assert other.value("B1") == 5


def test_precedence(results):
    results({"=1+2*3": 7, "=(1+2)*3": 9, "=2*3^2": 18, "=1+6/4": 2.5, "= ( ( .5 ) ) + 2. ": 2.5})


def test_associativity(results):
    results({"=10-3-2": 5, "=24/4/2": 3, "=24/4*2": 12, "=1-2+3": 2, "=2^3^2": 512})


def test_signs(results):
    results({"=-2^2": -4, "=(-2)^2": 4, "=2^-1": 0.5, "=--3": 3, "=2*-3": -6, "=1-+-1": 2, "=2^-1*4": 2})


def test_deep_parentheses(results):
    results({"=" + "(" * 30 + "1" + "+1)" * 30: 31})


def test_an_unreadable_formula_changes_nothing(sheet, fill, check):
    fill(A1="4", B1="=A1*2", C1="=B1+1")
    for text in ("=", "=1+", "=(1", "=1)", "=()", "=1 2", "=A1 A1", "=1**2", "=*2", "=A0", "=AAAA1", "=1;2"):
        with pytest.raises(ValueError):
            sheet.set("B1", text)
        assert sheet.text("B1") == "=A1*2"
    fill(A1="5")
    check(B1=10, C1=11)


def test_empty_cells_and_text_in_formulas(fill, results):
    fill(A1="words")
    results({"=B1": 0, "=B1+2": 2, "=A1": "words", "=(A1)": "words"})
    results(dict.fromkeys(("=A1+1", "=2*A1", "=-A1", "=+A1", "=A1+A1"), "#VALUE!"))


def test_division_by_zero(results):
    results(dict.fromkeys(("=1/0", "=0/0", "=1/A1", "=1/(2-2)", "=0^-1"), "#DIV/0!"))


def test_results_that_are_no_number(results):
    results(dict.fromkeys(("=(-8)^0.5", "=10^400", "=10^300*10^300", "=1/(10^300*10^300)"), "#NUM!"))


def test_errors_are_passed_on(fill, results):
    fill(A1="=1/0", A2="=(-1)^.5", A3="words")
    results(dict.fromkeys(("=A1", "=-A1", "=0*A1", "=A1+A2", "=A3+A1", "=A1+A3"), "#DIV/0!"))
    results({"=A2+A1": "#NUM!", "=(A3+1)+A1": "#VALUE!"})


def test_values_follow_every_change(fill, check):
    fill(C1="=B1+1", B1="=A1*2")
    check(C1=1)
    fill(A1="5")
    check(C1=11, B1=10)
    fill(B1="=A2")
    fill(A2="7", A1="=1/0")
    check(C1=8)
    fill(A2="=A1")
    check(C1="#DIV/0!")
    fill(A1="2")
    check(C1=3)


@pytest.mark.parametrize("first", ["A1", "C1", "E1"])
def test_cycles_whichever_cell_is_read_first(sheet, fill, check, first):
    fill(A1="=B1+F1", B1="=C1", C1="=1/0+A1", D1="=1/0+C1", E1="=D1", F1="=G1+1", H1="=H1")
    sheet.value(first)
    check(**dict.fromkeys(("A1", "B1", "C1", "D1", "E1", "H1"), "#CYCLE!"), F1=1)


def test_a_broken_cycle_heals(fill, check):
    fill(A1="=B1+1", B1="=A1+1", C1="=B1")
    check(C1="#CYCLE!", A1="#CYCLE!")
    fill(A1="1")
    check(A1=1, B1=2, C1=2)
    fill(A1="=C1")
    check(A1="#CYCLE!", B1="#CYCLE!")


def test_two_paths_to_one_cell_are_no_cycle(fill, check):
    fill(D1="=B1+C1+A1", B1="=A1+C1", C1="=A1*A1", A1="3")
    check(D1=24)


@pytest.mark.parametrize("order", [list, reversed], ids=["downwards", "upwards"])
def test_a_long_chain(sheet, check, order):
    for row in order(range(2, 5001)):
        sheet.set(f"A{row}", f"=(A{row - 1}+A{row - 1})/2+1")
    sheet.set("A1", "1")
    check(A5000=5000)
    assert [sheet.value(f"A{row}") for row in range(1, 5001)] == list(range(1, 5001))
    sheet.set("A1", "=A5000")
    check(A2500="#CYCLE!")
