import pytest


@pytest.fixture
def sheet():
    from gridcalc import Sheet

    return Sheet()


@pytest.fixture
def fill(sheet):
    def fill(**texts):
        for address, text in texts.items():
            sheet.set(address, text)

    return fill


@pytest.fixture
def check(sheet):
    """Checks cells' values and their types. An error is given as its code, and a number may be an int."""
    from gridcalc import CellError

    def check(**expected):
        for address, wanted in expected.items():
            value = sheet.value(address)
            if isinstance(wanted, str) and wanted.startswith("#"):
                assert isinstance(value, CellError) and value.code == wanted, (address, value)
            elif type(wanted) in (int, float):
                assert isinstance(value, float) and value == pytest.approx(wanted, rel=1e-12), (
                    address,
                    value,
                )
            else:
                assert isinstance(value, type(wanted)) and value == wanted, (address, value)

    return check


@pytest.fixture
def results(sheet, check):
    """Checks what each of some formulas gives."""

    def results(expected):
        for formula, wanted in expected.items():
            sheet.set("Z99", formula)
            print(formula)
            check(Z99=wanted)

    return results


@pytest.fixture
def texts(sheet):
    """Every text in the top left corner of the sheet."""
    corner = [f"{column}{row}" for column in "ABCDEFGH" for row in range(1, 13)]
    return lambda: {address: sheet.text(address) for address in corner if sheet.text(address)}
