"""A development server."""

import argparse
from wsgiref.simple_server import make_server

from roombook.app import create_app


def main() -> None:
    parser = argparse.ArgumentParser(prog="roombook")
    parser.add_argument("database")
    parser.add_argument("--port", type=int, default=8000)
    args = parser.parse_args()
    with make_server("127.0.0.1", args.port, create_app(args.database)) as server:
        server.serve_forever()


if __name__ == "__main__":
    main()
