"""Runs a search on another thread, so that this one can show progress and take Ctrl-C."""

import json
import queue
import sys
import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ._queries import Record, records_of
from .lib import _native


@dataclass(frozen=True)
class Options:
    budget: str
    target: str | None = None
    threads: int = 0
    cache: str = "cold"
    set: Mapping[str, Any] = field(default_factory=dict)
    strategy: str = "auto"
    seed: int = 0
    timeout: float = 30
    gpu: int | None = None
    command: tuple[str, ...] = ("python",)
    share: float = 1  # Of a model's time. With the budget "auto", a small part stops sooner.


def show(event: Mapping[str, Any], bar: Any, shows_warnings: bool) -> None:
    if "warning" in event and shows_warnings:
        warnings.warn(f"tiletune: {event['warning']}", stacklevel=4)
    elif "activity" in event:
        bar.set_postfix_str(event["activity"])
    elif "best_us" in event:
        bar.set_postfix_str(f"best {event['best_us']:.1f} us" if event["best_us"] else "", False)
        bar.update()


def search(
    space: _native.Space,
    database: Path,
    options: Options,
    title: str,
    progress: bool | None,
    shows_warnings: bool = True,
) -> list[Record]:
    """Returns a summary for each problem. After Ctrl-C, the trials so far are in the database."""
    from tqdm.auto import tqdm  # It takes longer to import than the rest of the package.

    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    events: queue.SimpleQueue[str] = queue.SimpleQueue()
    stop = _native.Stop()
    with (
        tqdm(desc=title, unit=" trials", disable=not progress) as bar,
        ThreadPoolExecutor(1) as pool,
    ):
        try:
            keys = json.dumps(asdict(options))
            running = pool.submit(_native.tune, space, database, keys, stop, events.put)
            running.add_done_callback(lambda _: events.put(""))
            for event in iter(events.get, ""):
                show(json.loads(event), bar, shows_warnings)
        finally:
            stop.request()
    return records_of(running.result())


def winner_of(summary: Record) -> Record:
    if summary.best is None:
        reason = f": {summary.reasons[0]}" if summary.reasons else ""
        raise _native.InputError(f"none of the {summary.tried} candidates passed{reason}")
    winner: Record = summary.best
    return winner
