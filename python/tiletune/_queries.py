"""Reads a database, as `tune best` and `tune trials` do."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .lib import _native

FilePath = str | os.PathLike[str]


class Record(dict[str, Any]):
    """A plain dictionary whose keys can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(name)


def database_of(db: FilePath | None) -> Path:
    return Path(db or os.environ.get("TUNE_DB") or "tune.db").absolute()


def records_of(text: str) -> list[Record]:
    records: list[Record] = json.loads(text, object_hook=Record)
    return records


def filter_of(**keys: Any) -> str:
    return json.dumps({key: value for key, value in keys.items() if value is not None})


def best(
    space: str | None = None,
    *,
    db: FilePath | None = None,
    set: Mapping[str, Any] | None = None,
    target: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    cache: str | None = None,
    top: int = 0,
) -> list[Record]:
    """The winner of each problem that matches, or its `top` fastest trials."""
    wanted = filter_of(
        space=space, set=dict(set or {}), target=target, device=device, threads=threads, cache=cache
    )
    return records_of(_native.best(database_of(db), wanted, top))


def trials(
    space: str | None = None,
    *,
    db: FilePath | None = None,
    set: Mapping[str, Any] | None = None,
    target: str | None = None,
    threads: int | None = None,
    status: str | None = None,
) -> list[Record]:
    """Every stored trial that matches, oldest first."""
    wanted = filter_of(
        space=space, set=dict(set or {}), target=target, threads=threads, status=status
    )
    return records_of(_native.trials(database_of(db), wanted))


def spaces(*, db: FilePath | None = None) -> list[str]:
    """The names of the spaces that have trials."""
    return _native.spaces(database_of(db))
