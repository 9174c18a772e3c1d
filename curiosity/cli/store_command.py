"""`curiosity store`: list stored runs, or prune stale ones."""

import argparse
import json
import sys
from collections import defaultdict
from typing import Any

lazy from rich.console import Console
lazy from rich.filesize import decimal
lazy from rich.table import Column, Table

from curiosity.errors import CuriosityError, StoreError
from curiosity.text import count, format_duration, printable
lazy from curiosity.runs.inventory import PRUNED, Entry, inventory, remove, remove_unused_notes
lazy from curiosity.runs.store import DEFAULT_STORE, Store
lazy from curiosity.workers.attempt import FILES, OUTPUT


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="curiosity store",
        description="List stored runs, or delete those that today's code can no longer use. "
        "Run it in the environment that trains them, since library versions count.",
    )
    parser.add_argument("action", nargs="?", choices=["list", "prune"], default="list")
    parser.add_argument(
        "--store", "--claims-store", metavar="DIR", help="the store (default: .curiosity/runs)"
    )
    parser.add_argument("--arm", metavar="TEXT", help="only arms whose label contains TEXT")
    parser.add_argument("--seed", type=int, metavar="N", help="only this seed")
    parser.add_argument("--all", action="store_true", help="prune every run, stale or not")
    parser.add_argument("--dry-run", action="store_true", help="only show what would be pruned")
    parser.add_argument("--json", action="store_true", help="print one JSON object a file")
    return parser


def main(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.action == "list" and (options.all or options.dry_run):
        parser.error("--all and --dry-run go with `prune`")
    try:
        _run(options)
    except (CuriosityError, OSError) as error:
        print(f"curiosity store: {error}", file=sys.stderr)
        return 2
    return 0


def _run(options: argparse.Namespace) -> None:
    store = Store(options.store or DEFAULT_STORE)
    if options.store and not store.folder.is_dir():
        raise StoreError(f"{store.folder} does not exist.")
    found = inventory(store) if store.folder.is_dir() else []
    entries = [entry for entry in found if _is_chosen(entry, options.arm, options.seed)]
    verb = "Found"
    if options.action == "prune":
        entries = [entry for entry in entries if options.all or entry.state in PRUNED]
        entries = [entry for entry in entries if options.dry_run or remove(store, entry)]
        if store.folder.is_dir() and not options.dry_run:
            gone = {entry.path for entry in entries}
            remove_unused_notes(store, [entry for entry in found if entry.path not in gone])
        verb = "Would delete" if options.dry_run else "Deleted"
    if options.json:
        print(json.dumps([_as_json(entry) for entry in entries], indent=2))
        return
    if entries:
        _print_table(entries)
    if options.action == "list" and (options.arm is not None or options.seed is not None):
        _print_folders(entries)
    runs = sum(entry.state != "leftover" for entry in entries)
    print(f"{verb} {count(runs, 'run')} ({_size(entries)}) in {store.folder}")


def _is_chosen(entry: Entry, arm: str | None, seed: int | None) -> bool:
    if entry.header is None:
        return arm is None and seed is None
    return (arm or "") in entry.header["arm"]["label"] and seed in (None, entry.header["seed"])


def _places(entry: Entry) -> dict[str, str | None]:
    names = {"folder": FILES, "output": OUTPUT}
    return {
        kind: str(entry.folder / name) if entry.folder else None for kind, name in names.items()
    }


def _print_folders(entries: list[Entry]) -> None:
    runs = [
        (e.header["arm"]["label"], e.header["seed"], e) for e in entries if e.header and e.folder
    ]
    for label, seed, entry in sorted(runs, key=lambda run: run[:2]):
        print(f"\n{printable(label)}, seed {seed} ({entry.state})")
        for kind, path in _places(entry).items():
            print(f"  {kind}: {path}")


def _as_json(entry: Entry) -> dict[str, Any]:
    header = entry.header or {}
    facts = {name: header.get(name) for name in ("arm", "seed", "cpu_seconds", "finished")}
    state = {"state": entry.state, "reason": entry.reason, "adopted": "adopted" in header}
    return {"file": entry.path.name, "bytes": entry.size, **state, **facts, **_places(entry)}


def _print_table(entries: list[Entry]) -> None:
    groups = defaultdict(list)
    for entry in entries:
        header = entry.header or {"arm": {"label": entry.path.name}, "fingerprint": ""}
        state = f"{entry.state}: {entry.reason}" if entry.reason else entry.state
        groups[printable(header["arm"]["label"]), printable(state), header["fingerprint"]].append(
            entry
        )
    numbers = [Column(name, justify="right") for name in ("runs", "CPU time", "size")]
    table = Table(Column("arm", overflow="fold"), *numbers, "state", box=None, pad_edge=False)
    for (label, state, _), group in sorted(groups.items()):
        cpu_seconds = sum(entry.header["cpu_seconds"] for entry in group if entry.header)
        table.add_row(label, str(len(group)), format_duration(cpu_seconds), _size(group), state)
    width = None if sys.stdout.isatty() else 200
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def _size(entries: list[Entry]) -> str:
    return decimal(sum(entry.size for entry in entries))
