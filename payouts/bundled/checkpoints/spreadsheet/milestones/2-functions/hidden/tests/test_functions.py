import pytest


def test_text_in_quotes(results):
    results(
        {'="a b"': "a b", '=""': "", '="say ""hi"""': 'say "hi"', '="A1+(,"': "A1+(,", '="1"+1': "#VALUE!"}
    )


def test_truths(fill, check, results):
    results({"=TRUE": True, "=false": False, "=TRUE+True": 2, "=-TRUE": -1, "=FALSE*5": 0})
    fill(A1="TRUE")
    check(A1="TRUE")


def test_joining(fill, results):
    fill(A1="3", A2="word")
    results({'=A1&" "&A2&A3': "3 word", "=1/4&TRUE": "0.25TRUE", "=1+2&3*4": "312", '=-20&""': "-20"})
    results({'=1/3&""': str(1 / 3), '=1234567&""': "1234567", "=A3&A3": "", '="a"&1/0': "#DIV/0!"})


def test_comparing_numbers(results):
    results(dict.fromkeys(("=1=1", "=1<>2", "=9<10", "=2<=2", "=3>2", "=2>=2", "=TRUE=1", "=A1=0"), True))
    results(dict.fromkeys(("=1=2", "=1<>1", "=2<2", "=3<=2", "=2>2", "=1>=2", "=A1<>A2", "=A1>0"), False))


def test_comparing_text(results):
    results(dict.fromkeys(('="abc"="ABC"', '="a"<"B"', '="10"<"9"', '=A1=""', '=A1<"a"', '="1"<>1'), True))
    results({'="1"=1': False, '="TRUE"=TRUE': False, '="a"<>"A"': False, '=""=0': False})
    results({'="a"<1': "#VALUE!", '=TRUE>="a"': "#VALUE!", '="a"=1/0': "#DIV/0!"})


def test_precedence_of_the_new_operators(results):
    results({"=1+1=2": True, '=1&2="12"': True, "=3>2>1": False, "=1<-1": False})


def test_more_unreadable_formulas(sheet):
    for text in (
        '="open',
        "=SUM(1",
        "=SUM(1,)",
        "=SUM(,1)",
        "=SUM(A1:)",
        "=SUM(A1:B0)",
        "=1,2",
        "=1=",
        "=1><2",
    ):
        with pytest.raises(ValueError):
            sheet.set("A1", text)


def test_totals(fill, results):
    fill(A1="1", B1="2", A2="-3", B2="=A1*8", C1="100", A3="100")
    results({"=SUM(A1:B2)": 8, "=min(A1:B2)": -3, "=Max(A1:B2)": 8, "=AVERAGE(A1:B2)": 2, "=COUNT(A1:B2)": 4})
    results({"=SUM( A1:A2 , B1, 2*5, MAX(1,A1:B1) )*2": 24, "=SUM(A1:A1,A1)": 2, "=MAX(A2:A2)": -3})


def test_any_two_opposite_corners(fill, results):
    fill(Z1="1", AA1="2", Z2="4", AA2="8", AB1="16", B1="32")
    results(dict.fromkeys(("=SUM(Z1:AA2)", "=SUM(AA2:Z1)", "=SUM(Z2:AA1)", "=SUM(aa1:z2)"), 15))


def test_cells_that_hold_no_number_are_left_out(fill, results):
    fill(A1="4", A2="words", A3="=TRUE", A5="8", A6='="7"')
    results({"=SUM(A1:A6)": 12, "=AVERAGE(A1:A6)": 6, "=MIN(A1:A6)": 4, "=COUNT(A1:A6)": 2})
    results({"=AVERAGE(A1,A2,A3,A4)": 4, "=COUNT(A1,A2,A3,A4)": 1})


def test_other_arguments_are_operands(results):
    results({"=SUM(1,TRUE)": 2, "=MAX(TRUE,0)": 1, '=SUM(1,"2")': "#VALUE!", '=COUNT(1,"2",TRUE,3+4)': 2})


def test_totals_of_nothing(results):
    results(dict.fromkeys(("=SUM(A1:B2)", "=MIN(A1:B2)", "=MAX(A1)", "=COUNT(A1:B2)"), 0))
    results({"=AVERAGE(A1:B2)": "#DIV/0!"})


def test_the_first_error_row_by_row(fill, results):
    fill(A2="=1/0", B1="=(-1)^.5", A1="1")
    results(
        {"=SUM(A1:B2)": "#NUM!", "=MIN(B2:A1)": "#NUM!", "=MAX(A1:Y90)": "#NUM!", "=SUM(A2,B1)": "#DIV/0!"}
    )
    results({"=COUNT(A1:B2,1/0)": 1, "=SUM(10^308,10^308)": "#NUM!"})


def test_a_range_out_of_place(fill, results):
    fill(A1="1", A2="2")
    results(
        dict.fromkeys(("=A1:A2", "=A1:A2+1", "=SUM(A1:A2*2)", "=ROUND(A1:A2,0)", "=IF(A1:A2,1,2)"), "#VALUE!")
    )


def test_if(results):
    results({'=IF(1<2,"yes","no")': "yes", "=IF(-0.5,1,2)": 1, "=IF(0,1,2)": 2, "=IF(A1,1,FALSE)": False})
    results(
        {
            '=IF("x",1,2)': "#VALUE!",
            "=IF(1/0,1,2)": "#DIV/0!",
            "=IF(TRUE,1,1/0)": 1,
            "=IF(0,1,1/0)": "#DIV/0!",
        }
    )


def test_iferror(results):
    results({"=IFERROR(0,1/0)": 0, '=IFERROR(1/0,"none")': "none", "=IFERROR(NOPE(),10^999)": "#NUM!"})


def test_round(results):
    results({"=ROUND(2.5,0)": 3, "=ROUND(-2.5,0)": -3, "=ROUND(2.675,2)": 2.68, "=ROUND(1.005,2)": 1.01})
    results(
        {"=ROUND(1250,-2)": 1300, "=ROUND(1/3,3)": 0.333, "=ROUND(2.4,A1)": 2, '=ROUND("a",1)': "#VALUE!"}
    )


def test_wrong_calls(results):
    results(dict.fromkeys(("=SUM()", "=COUNT()", "=IF(1,2)", "=IFERROR(1)", "=ROUND(1,2,3)"), "#VALUE!"))
    results({"=NOPE(1)": "#NAME?", "=1+nope()": "#NAME?"})


def test_a_range_follows_cells_that_are_filled_and_emptied(fill, check):
    fill(D1="=SUM(A1:B9)", E1="=D1*2")
    check(E1=0)
    fill(B5="=C1+1")
    check(E1=2)
    fill(C1="4")
    check(E1=10)
    fill(B5="")
    check(E1=0)


def test_nothing_hides_a_cycle(fill, check):
    fill(A3="=SUM(A1:A5)", B1="=IF(TRUE,1,B1)", C1="=IFERROR(A3,0)", D1="=COUNT(A1:A5)", E1="=IF(TRUE,1,A3)")
    check(**dict.fromkeys(("A3", "B1", "C1", "D1", "E1"), "#CYCLE!"))
    fill(A3="1")
    check(C1=1, D1=1, E1=1)


def test_a_huge_range(fill, check):
    fill(A1="=SUM(A2:ZZZ1000000)", B2="1", ZZZ1000000="2", C1000001="4")
    check(A1=3)
    fill(XY5000="10")
    check(A1=13)


def test_a_long_chain_through_ranges(sheet, check):
    for row in range(1200, 1, -1):
        sheet.set(f"A{row}", f"=SUM(A{row - 1}:B{row - 1})+1")
    check(A1200=1199)
