"""The `curiosity` command. Each subcommand is a module with `main(arguments) -> exit code`."""

import argparse
import importlib
import sys

COMMANDS = {
    "verify": "check the shipped claims; takes pytest's options",
    "report": "render a report from one or more claims.json files",
    "compare": "compare two arms of a results file",
    "aggregate": "make a paper's tables and figures from many arms and tasks",
    "train": "train one published protocol and save its curves",
    "plan": "estimate the seeds and time needed to settle a claim",
    "store": "list stored runs, or prune stale ones",
}


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="curiosity",
        description="Turn claims about reinforcement learning into statistical tests.",
        epilog="Run `curiosity COMMAND --help` for a command's options.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(arguments[:1]).command
    # Imported late, so that no command pays for another's libraries.
    return importlib.import_module(f"curiosity.cli.{command}_command").main(arguments[1:])
