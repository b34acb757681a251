"""The panes that show what an entrant did in one attempt: its transcript and its diff."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import PurePosixPath

from rich.syntax import Syntax
from rich.text import Text

from arena.errors import counted
from arena.files.tree import FileDiff
from arena.store.attempts import load_transcript
from arena.store.database import Store
from arena.store.snapshots import diff_snapshots
from arena.store.tables import VerdictRow
from arena.transcript import Event, Output, Prompt, Reply
from payouts.results.jobs import StoredJob
from tui.browser.drawing import ACCENT, BAD, DIM, GOOD, WARN, dim, lines_of
from tui.browser.page import Block, Document, Pane, message
from tui.results import Results
from tui.text import plain
from tui.views.columns import duration

PREVIEW = 6  # rows of a long output
LONG_DIFF = 400  # lines
LONGEST_LEXED = 300  # characters: some lexers take very long over a long line
SIGNS = {"+": (GOOD, "on #17301f"), "-": (BAD, "on #381c22"), " ": ("", "")}


def transcript(store: Store, attempt_id: int | None) -> Pane:
    if not (events := store.call(load_transcript, attempt_id)):
        return message("There is no transcript.")
    hint = dim(f" As ATIF: prizefight export transcript {attempt_id} FILE.json")
    return Pane(Document(list(_blocks(events))), [hint])


def verdict_line(verdict: VerdictRow | None) -> Text:
    if verdict is None:
        return Text("· Not graded yet.", DIM)
    word = ("✓ Paid. ", f"bold {GOOD}") if verdict.passed else ("✗ Not paid. ", f"bold {BAD}")
    return Text.assemble(word, plain(verdict.reason[:1000]))


def job_transcript(results: Results, job: StoredJob) -> Pane:
    return transcript(results.store, job.attempt.id if job.attempt else None)


def job_diff(results: Results, job: StoredJob) -> Pane:
    if job.verdict and job.verdict.snapshot_id:
        return diff(results.store, job.verdict.base_id, job.verdict.snapshot_id)
    return message("No files were graded, so there is no diff.")


def _blocks(events: list[Event]) -> Iterator[Block]:
    step, nudges, unanswered = 0, 0, list[str]()
    for event in events:
        match event:
            case Prompt(nudge=True):
                nudges += 1
                yield Block(Text(f"Nudge {nudges}", f"bold {BAD}"), lines_of(event.text))
            case Prompt():
                title = "Brief" if event.role == "user" else "System"
                yield Block(Text(title, f"bold {WARN}"), lines_of(event.text), dim, folded=3)
            case Reply():
                step, unanswered = step + 1, [call.command for call in event.calls]
                if event.reasoning:
                    yield Block(Text(f"Reasoning {step}", DIM), lines_of(event.reasoning), dim, folded=3)
                took = dim(f"  {duration(event.seconds)}")
                yield Block(Text.assemble((f"Reply {step}", f"bold {ACCENT}"), took), lines_of(event.text))
            case Output():
                unanswered = unanswered[1:]
                yield _command(event.command)
                ending = "output" if event.exit_code is None else f"exit {event.exit_code}"
                heading = Text(f"{ending}  {duration(event.seconds)}", BAD if event.exit_code else DIM)
                yield Block(heading, lines_of(event.text), dim, folded=PREVIEW)
    yield from map(_command, unanswered)


def _command(command: str) -> Block:
    first, *rest = lines_of(command) or [""]
    return Block(Text.assemble(("$ ", f"bold {GOOD}"), (first, "bold")), rest, folded=PREVIEW, code=True)


def diff(store: Store, before_id: str | None, after_id: str | None) -> Pane:
    if before_id is None or after_id is None:
        return message("The attempt is not finished, so there is no diff.")
    if not (found := store.call(diff_snapshots, before_id, after_id)):
        return message("No file was changed.")
    header = Text.assemble(f" {counted(len(found), 'file')} changed", _counts(found))
    return Pane(Document([_file(change) for change in found]), [header])


def _counts(found: list[FileDiff]) -> Text:
    added, removed = (sum(change.count(sign) for change in found) for sign in "+-")
    return Text.assemble((f"  +{added:,}", GOOD), (f" −{removed:,}", BAD))


def _file(change: FileDiff) -> Block:
    counts, remarks = _counts([change]) if change.lines else "", dim(f"  {', '.join(change.remarks)}")
    return Block(
        Text.assemble((plain(change.path), "bold"), counts, remarks),
        [plain(line[0] + line[1:].expandtabs(4)) for line in change.lines],
        partial(_highlight, _syntax(PurePosixPath(change.path).suffix[1:])),
        code=True,
        folded=20 if len(change.lines) > LONG_DIFF else None,
    )


@cache
def _syntax(extension: str) -> Syntax | None:
    lexer = Syntax("", extension).lexer
    return lexer and Syntax("", lexer, theme="github-dark", background_color="default")


def _highlight(syntax: Syntax | None, line: str) -> Text:
    """Lines are lexed one by one as they are drawn, so a diff of any length opens at once."""
    if line[0] not in SIGNS:
        return Text(line, ACCENT)
    colour, shade = SIGNS[line[0]]
    text = Text(line, shade)
    text.stylize(f"bold {colour}", 0, 1)
    if syntax and len(line) < LONGEST_LEXED:
        for start, end, style in syntax.highlight(line[1:]).spans:
            if not isinstance(style, str) and style.color:
                text.stylize(style.color.name, start + 1, end + 1)
    return text
