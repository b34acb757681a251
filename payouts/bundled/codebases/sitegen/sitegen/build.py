"""From a site's folder to its output folder."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from html import escape
from pathlib import Path

from sitegen.content import Page, read_pages, read_settings
from sitegen.markup import to_html
from sitegen.templates import Templates

NOTES = ".sitegen.json"


@dataclass
class Result:
    built: int = 0
    unchanged: int = 0


def link_list(pages: list[Page]) -> str:
    items = (f'<li><a href="{escape(page.url)}">{escape(page.title)}</a></li>' for page in pages)
    return f"<ul>{''.join(items)}</ul>"


def posts(pages: list[Page]) -> list[Page]:
    """Newest first. Posts of the same day go by URL."""
    dated = [(-page.date.toordinal(), page.url, page) for page in pages if page.date]
    return [page for _, _, page in sorted(dated)]


def page_values(page: Page) -> dict[str, str]:
    return {
        "title": page.title,
        "date": page.date.isoformat() if page.date else "",
        "url": page.url,
        "content": to_html(page.body),
    }


def fingerprint(page: Page, templates: Templates) -> str:
    return hashlib.sha256(f"{page.text}\0{templates.source(page.template)}".encode()).hexdigest()


def read_notes(out: Path) -> dict[str, str]:
    try:
        notes: dict[str, str] = json.loads((out / NOTES).read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return {}
    return notes


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def copy_static(folder: Path, out: Path) -> None:
    for path in sorted(folder.rglob("*")):
        target = out / path.relative_to(folder)
        if path.is_file() and not (target.exists() and target.stat().st_size == path.stat().st_size):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)


def build(site: Path, out: Path, *, drafts: bool = False) -> Result:
    pages = [page for page in read_pages(site) if drafts or not page.draft]
    templates = Templates(site / "templates")
    shared = read_settings(site) | {"posts": link_list(posts(pages))}
    notes = read_notes(out)
    result = Result()
    for page in pages:
        mark = fingerprint(page, templates)
        if notes.get(page.output) == mark:
            result.unchanged += 1
            continue
        write(out / page.output, templates.render(page.template, shared | page_values(page)))
        notes[page.output] = mark
        result.built += 1
    copy_static(site / "static", out)
    write(out / NOTES, json.dumps(notes, indent=2, sort_keys=True))
    return result
