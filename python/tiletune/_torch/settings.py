"""The options of `tiletune.jit` and of the backend."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..lib import _native


@dataclass(frozen=True)
class Settings:
    budget: int | float | None  # A number of trials, a time in seconds, or None for "auto".
    database: Path
    progress: bool | None

    @staticmethod
    def of(options: Mapping[str, Any]) -> "Settings":
        if unknown := options.keys() - {"budget", "db", "progress"}:
            raise _native.InputError(
                f"there is no option {min(unknown)!r}; they are 'budget', 'db' and 'progress'"
            )
        budget = str(options.get("budget", "auto"))
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tiletune"
        return Settings(
            0 if budget in ("0", "0s") else _native.parse_budget(budget),
            Path(options.get("db") or os.environ.get("TUNE_DB") or cache / "tune.db").absolute(),
            options.get("progress"),
        )
