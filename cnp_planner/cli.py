"""The `cnp-planner` command."""

import argparse
import json
import os
import re
import sys
from importlib import import_module
from importlib.metadata import version
from pkgutil import iter_modules
from typing import Any, NoReturn

from cnp_planner import commands
from cnp_planner.commands._failures import BROKEN_PIPE, BUG, failure_of


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # Its own takes -1e-3 and -1,2 for options.

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. See {self.prog} --help")


def main(argv: list[str] | None = None) -> None:
    try:
        try:
            _run(sys.argv[1:] if argv is None else argv)
        finally:
            print(end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
        sys.exit(BROKEN_PIPE)


def _run(argv: list[str]) -> None:
    try:
        options = vars(_parser().parse_args(argv))
        options.pop("command")(**options)
    except BrokenPipeError:
        raise
    except (Exception, KeyboardInterrupt) as error:
        failure = failure_of(error)
        message = str(error) or failure.meaning
        if {"--j", "--js", "--jso", "--json"}.intersection(argv):  # The parser may not have got as far as that.
            print(json.dumps({"ok": False, "error": failure.name, "exit_code": failure.code, "message": message}))
        if failure is BUG:
            raise
        print(f"cnp-planner: error: {message}", file=sys.stderr)
        sys.exit(failure.code)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="cnp-planner", description="Fast, proved motion planning for robot arms.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('cnp_planner')}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in iter_modules(commands.__path__):
        if not module.name.startswith("_"):
            import_module(f"{commands.__name__}.{module.name}").add_to(subparsers)
    return parser
