"""The command line."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from sitegen import SiteError
from sitegen.build import build
from sitegen.content import read_pages


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sitegen")
    commands = parser.add_subparsers(dest="command", required=True)

    builder = commands.add_parser("build", help="build the site")
    builder.add_argument("site", type=Path)
    builder.add_argument("--out", type=Path, help="where to write (default: SITE/public)")
    builder.add_argument("--drafts", action="store_true", help="build drafts too")

    commands.add_parser("list", help="list the pages").add_argument("site", type=Path)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    try:
        if args.command == "build":
            result = build(args.site, args.out or args.site / "public", drafts=args.drafts)
            print(f"built {result.built}, unchanged {result.unchanged}")
        else:
            for page in read_pages(args.site):
                print(f"{page.url} {page.title}" + (" (draft)" if page.draft else ""))
    except SiteError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0
