"""Imports BigCodeBench (arXiv 2406.15877), whose tasks use many libraries."""

import re
from datetime import date
from pathlib import Path

from pydantic import Field

from arena.errors import UserError
from arena.files.rows import read_distinct
from arena.testrun.calls.roles import CHECK
from payouts.graders.function import PREFIX
from payouts.importers.functions import FunctionName, Row, function_draft
from payouts.importers.packages import install_script, uv_install
from payouts.importers.writing import Draft, Value, flat_price_note, write_suite
from payouts.tasks.suite import DEFAULT_USD, Suite

NOTE = "BigCodeBench's `{}` tasks. Their tests run in the function's module, so the dollars are unchecked."
TEST_MINUTES = 4.0  # as in its harness
PUBLISHED = date(2024, 6, 30)
# Only these libraries are ever installed, whatever a file's code imports. Each has the name of its module,
# and that of its package if that differs. All tasks share one install of the first list.
SHARED = """
numpy pandas:pandas==2.0.3 matplotlib:matplotlib==3.7.0 mpl_toolkits:matplotlib==3.7.0 seaborn scipy
sklearn:scikit-learn==1.3.1 blake3 bs4:beautifulsoup4 chardet Crypto:pycryptodome cryptography
dateutil:python-dateutil docx:python-docx faker flask flask_login flask_mail flask_restful flask_wtf folium
geopy holidays Levenshtein lxml mechanize natsort nltk openpyxl PIL:pillow prettytable psutil pyfakefs
pyquery pytesseract python_http_client pytz regex requests requests_mock rsa sendgrid shapely soundfile
textblob texttable werkzeug wikipedia wordcloud wordninja wtforms xlrd xlwt xmltodict yaml:pyyaml
"""
LARGE = """
cv2:opencv-python-headless django gensim geopandas keras librosa networkx skimage:scikit-image statsmodels
sympy tensorflow:tensorflow-cpu
"""
PACKAGES = {entry.partition(":")[0]: entry.rpartition(":")[2] for entry in f"{SHARED} {LARGE}".split()}
LARGE_MODULES = {entry.partition(":")[0] for entry in LARGE.split()}


class Problem(Row):
    complete_prompt: str = Field(min_length=1)
    instruct_prompt: str
    code_prompt: str
    canonical_solution: str = Field(min_length=1)
    test: str = Field(min_length=1)
    entry_point: FunctionName

    @property
    def libraries(self) -> set[str]:
        code = "\n".join([self.complete_prompt, self.canonical_solution, self.test])
        lines = re.findall(r"(?m)^\s*(?:from (\w+)[\w.]* import|import ([\w., ]+))", code)
        names = {name for line in lines for name in re.findall(r"(?<![\w.])\w+", " ".join(line))}
        return names & PACKAGES.keys()


def import_bigcodebench(
    source: Path, folder: Path, kind: str = "complete", price: float = DEFAULT_USD
) -> tuple[Suite, list[str]]:
    if kind not in ("complete", "instruct"):
        raise UserError("--kind: BigCodeBench's kinds are complete and instruct.")
    drafts = (_draft(problem, kind, price) for problem in read_distinct(source, Problem, "task_id"))
    return write_suite(folder, drafts, f"{NOTE.format(kind)} {flat_price_note(price)}"), []


def _draft(problem: Problem, kind: str, price: float) -> Draft:
    settings: dict[str, Value] = {"grading": "unittest", "price_usd": price, "test_minutes": TEST_MINUTES}
    if libraries := problem.libraries:
        modules = libraries if libraries & LARGE_MODULES else PACKAGES.keys() - LARGE_MODULES
        pinned = [*(PACKAGES[module] for module in modules), "numpy<2", "setuptools"]
        # The pinned releases are those of its harness. A newer Python has no wheels of them.
        wheels = [package.partition("==")[0] for package in pinned if "==" in package]
        first = uv_install(pinned, PUBLISHED, *(f"--only-binary={name}" for name in sorted({*wheels})))
        settings["dependencies"] = install_script(
            f"{first} || {uv_install(re.split('[=<]', p)[0] for p in pinned)}"
        )
    # As in its harness, the imports and the signature come first, in case a sample leaves them out.
    hidden = {CHECK: problem.test, PREFIX: f"{problem.code_prompt}\n    pass\n"}
    prompt = problem.complete_prompt if kind == "complete" else problem.code_prompt
    solved = f"{prompt}\n{problem.canonical_solution}"
    draft = function_draft(problem.task_id, problem.entry_point, prompt, solved, hidden, settings)
    if kind == "instruct":
        return draft._replace(files={**draft.files, "brief.md": problem.instruct_prompt})
    return draft
