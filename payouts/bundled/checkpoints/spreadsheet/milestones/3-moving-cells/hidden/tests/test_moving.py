import pytest


def test_dollars_do_not_change_a_value(fill, results):
    fill(A1="2", B2="3")
    results({"=$A1+A$1+$a$1": 6, "=SUM($A$1:B$2)": 5})


def test_misplaced_dollars(sheet):
    for text in ("=$$A1", "=A1$", "=$1", "=A$$1"):
        with pytest.raises(ValueError):
            sheet.set("B1", text)


def test_a_lost_reference_can_be_typed(results):
    results({"=#REF!": "#REF!", "=1+SUM(#REF!)": "#REF!", "=IFERROR(#REF!,5)": 5})


def test_a_copy_moves_what_has_no_dollar(sheet, fill, check):
    fill(C3="=A1+$A1+A$1+$A$1+SUM($A$1:B2)", A1="1", B3="10", A3="100", B1="1000")
    sheet.copy("C3", "D5")
    assert sheet.text("D5") == "=B3+$A3+B$1+$A$1+SUM($A$1:C4)"
    assert sheet.text("C3") == "=A1+$A1+A$1+$A$1+SUM($A$1:B2)"
    check(C3=1005, D5=3227)


def test_a_copy_keeps_all_else_as_typed(sheet, fill):
    fill(B1='= sum( a1 ,$a$1 )&"A1 ""B2"" C3"&  1.50', B2="A1", B3=" 07 ")
    sheet.copy("B1:B3", "c2")
    assert [sheet.text(f"C{row}") for row in (2, 3, 4)] == [
        '= sum( B2 ,$a$1 )&"A1 ""B2"" C3"&  1.50',
        "A1",
        " 07 ",
    ]


def test_columns_carry(sheet, fill):
    fill(A1="=Z1+AZ1+ZZ1+Y9")
    sheet.copy("A1", "B2")
    assert sheet.text("B2") == "=AA2+BA2+AAA2+Z10"


def test_a_copy_that_points_off_the_sheet(sheet, fill, check):
    fill(C3="=A3+C1+SUM(A1:D9)+B2", A5="=ZZZ1")
    sheet.copy("C3", "B2")
    sheet.copy("A5", "B5")
    assert (sheet.text("B2"), sheet.text("B5")) == ("=#REF!+#REF!+SUM(#REF!)+A1", "=#REF!")
    check(B5="#REF!")
    sheet.copy("B2", "C3")
    assert sheet.text("C3") == "=#REF!+#REF!+SUM(#REF!)+B2"


def test_empty_cells_are_copied_too(sheet, fill, texts, check):
    fill(A1="1", B2="=A1", D4="9", E4="9", D5="9", F4="9", H1="=SUM(D4:E5)")
    check(H1=27)
    sheet.copy("B2:A1", "D4")
    assert texts() == dict(A1="1", B2="=A1", D4="1", E5="=D4", F4="9", H1="=SUM(D4:E5)")
    check(H1=2)


def test_overlapping_copies(sheet, fill, texts):
    fill(A1="1", A2="2", A3="=A2")
    sheet.copy("A1:A3", "A2")
    assert texts() == dict(A1="1", A2="1", A3="2", A4="=A3")
    sheet.copy("A3:A5", "A2")
    assert texts() == dict(A1="1", A2="2", A3="=A2")


def test_inserting_rows(sheet, fill, texts, check):
    fill(A1="1", A2="2", A3="=a1+a2", B1="=$A$3*2", C2="A2")
    check(B1=6)
    sheet.insert_rows(2, 3)
    assert texts() == dict(A1="1", A5="2", A6="=a1+A5", B1="=$A$6*2", C5="A2")
    fill(A5="10", A2="50")
    check(B1=22, A3=None)


def test_inserting_columns(sheet, fill, texts, check):
    fill(A1="=B$1+Z1", B1="5", A2='="B1"&b1')
    sheet.insert_columns("b")
    assert texts() == dict(A1="=C$1+AA1", C1="5", A2='="B1"&C1')
    check(A1=5, B1=None)


def test_deleting_rows(sheet, fill, texts, check):
    fill(A1="=A2+1", B1="=$A$4", C1="=B1+A3", A2="2", A3="3", A4="4")
    check(A1=3)
    sheet.delete_rows(2, count=2)
    assert texts() == dict(A1="=#REF!+1", B1="=$A$2", C1="=B1+#REF!", A2="4")
    check(A1="#REF!", B1=4, A4=None)


def test_deleting_columns(sheet, fill, texts, check):
    fill(A1="1", B1="2", C1="3", D1="=SUM(A1:C1)", D2="=B1", E1="=AA1")
    sheet.delete_columns("B")
    assert texts() == dict(A1="1", B1="3", C1="=SUM(A1:B1)", C2="=#REF!", D1="=Z1")
    check(C1=4)


@pytest.mark.parametrize(("before", "expected"), [(4, "B6:C8"), (5, "B4:C8"), (6, "B4:C8"), (7, "B4:C6")])
def test_a_range_grows_only_from_within(sheet, fill, before, expected):
    fill(A1="=SUM(B4:C6)")
    sheet.insert_rows(before, 2)
    assert sheet.text("A1") == f"=SUM({expected})"


@pytest.mark.parametrize(
    ("first", "count", "expected"),
    [
        *((2, 2, "B2:C4"), (3, 2, "B3:C4"), (4, 1, "B4:C5"), (5, 1, "B4:C5"), (6, 5, "B4:C5")),
        *((7, 1, "B4:C6"), (2, 4, "B2:C2"), (4, 3, "#REF!"), (2, 9, "#REF!")),
    ],
)
def test_a_range_shrinks_to_what_is_left(sheet, fill, first, count, expected):
    fill(A1="=SUM(B4:C6)")
    sheet.delete_rows(first, count)
    assert sheet.text("A1") == f"=SUM({expected})"


def test_corners_keep_their_order_and_their_dollars(sheet, fill):
    fill(A1="=SUM($E6:c$3)")
    sheet.delete_rows(6)
    assert sheet.text("A1") == "=SUM($E5:c$3)"
    sheet.delete_columns("B", 2)
    assert sheet.text("A1") == "=SUM($C5:B$3)"


def test_a_reference_pushed_off_the_sheet(sheet, fill):
    fill(A1="=ZZZ1+SUM(C1:ZZZ2)+ZZY1")
    sheet.insert_columns("B")
    assert sheet.text("A1") == "=#REF!+SUM(#REF!)+ZZZ1"


def test_deleting_can_break_a_cycle(sheet, fill, check):
    fill(A1="=SUM(A2:A3)", A2="5", A3="=A1")
    check(A1="#CYCLE!")
    sheet.delete_rows(3)
    check(A1=5)


def test_refusals_change_nothing(sheet, fill, texts):
    fill(A1="1", B1="=A1", ZZZ1="edge")
    for method, *arguments in [
        *(("copy", "A0", "B1"), ("copy", "A1:", "B1"), ("copy", "A1", "B"), ("copy", "A1:B1", "ZZZ1")),
        *(("insert_rows", 0), ("insert_rows", 1, 0), ("delete_rows", 0), ("delete_rows", 1, -1)),
        *(
            ("insert_columns", "A1"),
            ("insert_columns", "A"),
            ("delete_columns", ""),
            ("delete_columns", "A", 0),
        ),
    ]:
        with pytest.raises(ValueError):
            getattr(sheet, method)(*arguments)
        assert (texts(), sheet.text("ZZZ1")) == (dict(A1="1", B1="=A1"), "edge")


def test_moving_a_long_chain(sheet, check):
    for row in range(2, 2001):
        sheet.set(f"A{row}", f"=A{row - 1}+1")
    sheet.insert_rows(1)
    sheet.set("A2", "1")
    check(A2001=2000)
