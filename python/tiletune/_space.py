"""Spaces, and what comes of tuning them."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ._kernel import Kernel
from ._queries import FilePath, Record, database_of, filter_of
from ._search import Options, search, winner_of
from ._variant import Shapes, Variant
from .lib import _native


class Space:
    """A payload, its schedules, and the parameters to search."""

    def __init__(self, native: _native.Space, title: str) -> None:
        self._native = native
        self._title = title

    @staticmethod
    def load(path: FilePath) -> "Space":
        """Reads a space file, a shipped space such as "copy3d.json", or a payload's file."""
        return Space(_native.Space.load(Path(path)), Path(path).stem)

    @staticmethod
    def from_mlir(text: str, *, name: str | None = None, constant: Iterable[int] = ()) -> "Space":
        """Schedules a payload automatically. `constant` has the positions of its weights."""
        positions = list(constant)
        if name is None:
            function = re.search(r"func\.func\s+@(\w+)", text)
            digest = hashlib.sha256(f"{text}{positions}".encode()).hexdigest()[:8]
            name = f"{function[1] if function else 'payload'}-{digest}"
        return Space(_native.Space.from_payload(text, positions), name).patched(name=name)

    @staticmethod
    def from_torch(
        function: Callable[..., Any],
        args: Sequence[Any],
        *,
        name: str | None = None,
        constant: Iterable[int] = (),
        batched: Iterable[int] = (),
    ) -> "Space":
        """Schedules a PyTorch function or module, for tensors with the shapes of `args`.

        The arguments at the positions in `batched` share a leading size, B, that may vary.
        """
        from ._torch.lowering import lower

        positions = list(batched)
        space = Space.from_mlir(lower(function, args, positions), name=name, constant=constant)
        return space.patched(problems=[{"B": len(args[positions[0]])}]) if positions else space

    @property
    def keys(self) -> dict[str, Any]:
        """The contents of its space file."""
        keys: dict[str, Any] = json.loads(self._native.json())
        return keys

    def patched(self, **keys: Any) -> "Space":
        """A copy with these keys of a space file. Dictionaries are merged, and None removes a key."""
        return Space(self._native.patched(json.dumps(keys)), keys.get("name", self._title))

    def tune(
        self,
        budget: str | int = "auto",
        *,
        db: FilePath | None = None,
        target: str | None = None,
        threads: int = 0,
        cache: str = "cold",
        set: Mapping[str, Any] | None = None,
        strategy: str = "auto",
        seed: int = 0,
        timeout: float = 30,
        progress: bool | None = None,
    ) -> "Result":
        """Searches each problem until it is done, for a time, or for trials; 0 is the default alone.

        The options are those of the `tune` command. A later call continues from the stored trials.
        """
        if threads < 0 or seed < 0 or not timeout > 0:
            raise _native.InputError("threads and seed cannot be negative, and timeout is above 0")
        options = Options(
            str(budget or 1), target, threads, cache, dict(set or {}), strategy, seed, timeout
        )
        database = database_of(db)
        summaries = search(self._native, database, options, self._title, progress)
        return Result(self, database, options, summaries)


def distance(a: Mapping[str, Any], b: Mapping[str, Any]) -> float:
    return sum(abs(math.log(a[name] / size)) for name, size in b.items())


class Result:
    """The winners of a search. `problems` has a summary for each problem."""

    def __init__(self, space: Space, database: Path, options: Options, problems: list[Record]):
        self._space = space
        self._database = database
        self._options = options
        self.problems = problems

    @property
    def best(self) -> Record:
        """The first problem's winner, as `tune best --json` has it."""
        return winner_of(self.problems[0])

    @property
    def config(self) -> dict[str, Any]:
        return dict(self.best.config)

    @property
    def time_us(self) -> float:
        return float(self.best.time_us)

    @cached_property
    def kernel(self) -> Kernel:
        """The winners, as one callable that chooses by the shapes and types of its arguments."""
        return Kernel([self._load(summary) for summary in self.problems], self._compile_nearest)

    def export(self, folder: FilePath) -> list[Path]:
        """Writes the space's winners as a C library, which `tiletune.load` also reads."""
        conditions = {
            key: self.best[key] for key in ("space", "target", "device", "cache", "threads")
        }
        files = _native.library(self._database, filter_of(**conditions))
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        return [Path(folder, name) for name in files]

    def __repr__(self) -> str:
        times = (f"{one.best.time_us:.1f} us" if one.best else "no winner" for one in self.problems)
        return f"<tiletune.Result of {self._space._title}: {', '.join(times)}>"

    def _load(self, summary: Record) -> Variant:
        return Variant(_native.kernel(self._database, winner_of(summary).id))

    def _sizes_of(self, shapes: Shapes) -> dict[str, int]:
        """The problem's names that the space gives to these sizes."""
        sizes: dict[str, int] = {}
        for position, argument in (self._space.keys.get("arguments") or {}).items():
            names = (argument or {}).get("shape") or ()
            for name, size in zip(names, shapes[int(position)], strict=False):
                if name in self.best.problem and sizes.setdefault(name, size) != size:
                    return {}
        return sizes

    def _compile_nearest(self, shapes: Shapes) -> Variant | None:
        sizes = self._sizes_of(shapes)
        if not sizes or 0 in sizes.values():
            return None
        winners = map(winner_of, self.problems)
        nearest = min(winners, key=lambda winner: distance(winner.problem, sizes))
        # A default gives way to the nearest valid configuration, which a pin would not.
        default = {"default": dict(nearest.config)}
        has_section = nearest.target in (self._space.keys.get("targets") or {})
        space = self._space.patched(
            **({"targets": {nearest.target: default}} if has_section else default)
        )
        options = replace(
            self._options, budget="1", target=nearest.target, set=nearest.problem | sizes
        )
        return self._load(search(space._native, self._database, options, "", False, False)[0])
