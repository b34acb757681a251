"""A mined task's brief: what the change's authors said, the interface, and a few examples."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from arena.templates import render
from payouts.audit.narrow import narrow_names
from payouts.mining.examples import Example, examples, is_old, new_tests, topic, wording
from payouts.mining.history import Change, Sides, Skipped
from payouts.mining.interface import Entry, interface
from payouts.mining.message import new_lines, release_notes, title_and_body
from payouts.mining.redaction import Fix
from payouts.mining.validation import Proof
from payouts.source.python import text_of

PROMPTS = Path(__file__).parent / "prompts"
THIN, LEAKS = "its message is too thin to solve from", "its brief would give the fix away"
LEAST_WORDS, LINES_PER_WORD, AMPLE_WORDS = 4, 4, 12
MAX_TOPICS = 20
# Words that fit any change.
FILLER = re.compile(
    r"(a|an|the|and|of|to|for|in|on|some|more|few|minor|small|misc|various|wip|fix(e[sd])?|bugs?|issues?|"
    r"tests?|updated?|changes?|improve(ments?)?|stuff|things?|code|clean(up)?|review|comments?|address)"
)


@dataclass(frozen=True)
class Briefing:
    change: Change
    sides: Sides

    @cached_property
    def fix(self) -> Fix:
        return Fix(self.sides)

    @cached_property
    def story(self) -> str:
        """The authors' own words."""
        title, body = title_and_body(self.change)
        parts = (f"# {title}", body, release_notes(self.sides))
        return "\n\n".join(filter(None, map(self.fix.left_out_of, parts)))

    @cached_property
    def entries(self) -> list[Entry]:
        entries = (
            replace(e, documentation=self.fix.left_out_of(e.documentation)) for e in interface(self.sides)
        )
        return [entry for entry in entries if entry.signature or entry.documentation]

    def check_story(self) -> None:
        """It needs no run of the tests. Raises PassedOver."""
        words = self._words
        needed = max(LEAST_WORDS, self._added // LINES_PER_WORD)
        if len(words) < needed or sum(not FILLER.fullmatch(word) for word in words) < 2:
            if self.fix.is_in(self.change.message):
                raise Skipped(LEAKS, "its message says little else")
            raise Skipped(THIN, f"words: {len(words)}, new lines: {self._added}")

    def from_message(self, proof: Proof) -> str:
        """Raises PassedOver."""
        self.check_story()
        if len(self._words) < AMPLE_WORDS and not (
            self.entries or self._examples(proof) or self._names_its_subject
        ):
            raise Skipped(
                THIN, "it names nothing that its tests use, and no test can be spared as an example"
            )
        return self.around(self.story, proof)

    def around(self, story: str, proof: Proof) -> str:
        """The story, and whatever the tests need besides. Raises PassedOver."""
        sides, shown, tests = self.sides, self._examples(proof), new_tests(self.sides, proof)
        topics = [topic(test) for test in tests if all(test.name != example.name for example in shown)]
        parts = {"story": story, "entries": self.entries, "examples": shown, "topics": topics[:MAX_TOPICS]}
        draft = render(PROMPTS / "brief.md", **parts, names=[], texts=[])
        texts = [text for text in wording(tests, sides) if text not in draft]
        missing = narrow_names(
            "\n".join([draft, *texts]), sides.before, sides.changed("source"), sides.changed("test")
        )
        names = [name for name in missing if " " not in name]
        texts += [text for text in missing if " " in text and not is_old(text, sides)]
        brief = render(PROMPTS / "brief.md", **parts, names=names, texts=texts)
        if line := self.fix.quoted_in(brief):
            raise Skipped(LEAKS, f"it would have to quote {line!r:.100}")
        return brief.strip() + "\n"

    def _examples(self, proof: Proof) -> list[Example]:
        return [each for each in examples(self.sides, proof) if not self.fix.quoted_in(each.code)]

    @cached_property
    def _words(self) -> list[str]:
        told = " ".join([self.story, *(entry.documentation for entry in self.entries)])
        return re.findall(r"[^\W\d]\w*", told.lower())

    @cached_property
    def _added(self) -> int:
        texts = map(self.sides.texts, self.sides.changed("source"))
        return sum(bool(line.strip()) for old, new in texts for line in new_lines(old, new))

    @property
    def _names_its_subject(self) -> bool:
        """Whether the story has a word that both the changed source and the changed tests have."""
        source, tests = (
            {
                word
                for path in tree
                for word in re.findall(r"[a-z\d]+", f"{path} {text_of(tree, path)}".lower())
            }
            for tree in (self.sides.changed("source"), self.sides.changed("test"))
        )
        told = {part for word in self._words for part in word.split("_") if not FILLER.fullmatch(part)}
        return bool(told & source & tests)
