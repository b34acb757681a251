"""Reading a site's settings and pages."""

import datetime
import tomllib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sitegen import SiteError


@dataclass(frozen=True)
class Page:
    source: str
    text: str
    title: str
    date: datetime.date | None
    draft: bool
    template: str
    body: str

    @property
    def url(self) -> str:
        parts = PurePosixPath(self.source).with_suffix("").parts
        if parts[-1] == "index":
            parts = parts[:-1]
        return "/" + "".join(f"{part}/" for part in parts)

    @property
    def output(self) -> str:
        """Where the page goes, relative to the output folder."""
        return self.url.removeprefix("/") + "index.html"


def split_front_matter(source: str, text: str) -> tuple[dict[str, str], str]:
    lines = text.split("\n")
    if lines[0] != "---":
        return {}, text
    if "---" not in lines[1:]:
        raise SiteError(f"{source}: front matter is not closed")
    end = lines.index("---", 1)
    fields = {}
    for line in filter(str.strip, lines[1:end]):
        key, colon, value = line.partition(":")
        if not colon:
            raise SiteError(f"{source}: expected key: value, found {line}")
        fields[key.strip()] = value.strip()
    return fields, "\n".join(lines[end + 1 :])


def read_page(folder: Path, path: Path) -> Page:
    source = path.relative_to(folder).as_posix()
    try:
        text = path.read_bytes().decode()
    except UnicodeDecodeError:
        raise SiteError(f"{source}: not UTF-8") from None
    fields, body = split_front_matter(source, text)
    try:
        date = datetime.date.fromisoformat(fields["date"]) if "date" in fields else None
    except ValueError:
        raise SiteError(f"{source}: not a date: {fields['date']}") from None
    return Page(
        source=source,
        text=text,
        title=fields.get("title", path.stem.replace("-", " ").capitalize()),
        date=date,
        draft=fields.get("draft", "").lower() == "true",
        template=fields.get("template", "page.html"),
        body=body,
    )


def read_pages(site: Path) -> list[Page]:
    folder = site / "content"
    if not folder.is_dir():
        raise SiteError(f"no content folder in {site}")
    pages: dict[str, Page] = {}
    for path in sorted(folder.rglob("*.md")):
        page = read_page(folder, path)
        if page.url in pages:
            raise SiteError(f"{pages[page.url].source} and {page.source} both become {page.url}")
        pages[page.url] = page
    return list(pages.values())


def read_settings(site: Path) -> dict[str, str]:
    path = site / "site.toml"
    if not path.exists():
        return {}
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8"))
    except tomllib.TOMLDecodeError as error:
        raise SiteError(f"site.toml: {error}") from None
    return {f"site.{key}": str(value) for key, value in settings.items()}
