"""Finds the kernel of each part in the database, or tunes it."""

import math
import tempfile
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from .._queries import Record, best, spaces, trials
from .._search import Options, search, winner_of
from .._space import Space
from ..lib import _native
from .lowering import lower
from .settings import Settings
from .subgraph import Subgraph

# In less time than this, a search does not get beyond the default.
LEAST_SECONDS = 3.0


class PartTuner:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.stored = spaces(db=settings.database)
        # Each run of a search is stored with this, which tells a later process that it has been done.
        self.command = (
            "torch.compile",
            "auto" if settings.budget is None else str(settings.budget),
        )

    def kernels(self, weights: Mapping[Subgraph, float]) -> dict[str, _native.Kernel | Exception]:
        """By the parts' names. The budget is shared out by their weights."""
        searched = [part for part in weights if self._needs_search(part)]
        is_automatic = self.settings.budget is None
        left = float(self.settings.budget or 0)
        outcomes: dict[str, Record | Exception] = {}
        # What the small ones leave of their shares goes to the large ones.
        for part in sorted(weights, key=lambda part: (part in searched, weights[part])):
            share = 0.0
            if part in searched and is_automatic:
                share = weights[part] / sum(weights.values())
            elif part in searched:
                share = max(0, left) * weights[part] / sum(weights[other] for other in searched)
                searched.remove(part)
            start = time.monotonic()
            try:
                outcomes[part.name] = self._winner(part, share)
            except ImportError:
                raise
            except Exception as error:  # PyTorch and torch-mlir raise many kinds.
                outcomes[part.name] = error
            left -= time.monotonic() - start if self._is_timed() else round(share)
        with ThreadPoolExecutor(torch.get_num_threads() + 1) as pool:
            return dict(zip(outcomes, pool.map(self._load, outcomes.values()), strict=True))

    def _is_timed(self) -> bool:
        return isinstance(self.settings.budget, float)

    def _budget_of(self, share: float) -> str:
        if self.settings.budget is None and share > 0:
            return "auto"
        if not self._is_timed():
            return str(max(1, round(share)))
        return f"{share:.3f}s" if share >= LEAST_SECONDS else "1"

    def _load(self, winner: Record | Exception) -> _native.Kernel | Exception:
        if isinstance(winner, Exception):
            return winner
        try:
            return _native.kernel(self.settings.database, winner.id)
        except (_native.InputError, _native.MachineError) as error:
            return error

    def _threads(self, part: Subgraph) -> int:
        return int(torch.get_num_threads()) if part.device.type == "cpu" else 0

    def _records(self, part: Subgraph, name: str, winners: bool) -> list[Record]:
        if name not in self.stored:
            return []
        found = (best if winners else trials)(
            name, db=self.settings.database, target=part.device.type
        )
        # A search gets no more threads than the process may use.
        wanted = [str(self._threads(part))]
        return [record for record in found if (record.command or [])[2:] == wanted]

    def _family(self, part: Subgraph) -> list[str]:
        """The stored parts that differ from `part` in their sizes alone, the nearest first."""
        names = [name for name in self.stored if name.startswith(part.family)]
        return sorted(
            names, key=lambda name: abs(math.log(int(name.split("-")[-2]) / part.elements))
        )

    def _needs_search(self, part: Subgraph) -> bool:
        """It does not if it has had such a budget before, at these sizes or at others."""
        budget = self.settings.budget
        spent = (
            record.command[1]
            for name in self._family(part)
            for record in self._records(part, name, winners=False)
        )
        if budget is None:
            return "auto" not in spent
        return budget > 0 and not any(
            amount != "auto" and ("." in amount) == self._is_timed() and float(amount) >= budget
            for amount in spent
        )

    def _winner(self, part: Subgraph, share: float) -> Record:
        if share == 0 and (winners := self._records(part, part.name, winners=True)):
            return winners[0]
        payload = lower(part.module(), part.arguments)
        space = Space.from_mlir(payload, name=part.name, constant=part.constants)
        options = Options(
            self._budget_of(share),
            part.device.type,
            self._threads(part),
            cache="warm",
            gpu=part.device.index,
            command=(*self.command, str(self._threads(part))),
            share=share,
        )
        database, progress = self.settings.database, self.settings.progress
        database.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            space = with_data(
                self._from_nearest(part, space), part, Path(folder, "inputs.safetensors")
            )
            summaries = search(space._native, database, options, part.title, progress, False)
        return winner_of(summaries[0])

    def _from_nearest(self, part: Subgraph, space: Space) -> Space:
        """Takes the default from the winner at the nearest sizes."""
        winners = (
            one for name in self._family(part) for one in self._records(part, name, winners=True)
        )
        if (nearest := next(winners, None)) is None:
            return space
        is_cpu = part.device.type == "cpu"
        known = (space.keys["targets"]["cpu"] if is_cpu else space.keys)["default"]
        default = {
            "default": {name: value for name, value in nearest.config.items() if name in known}
        }
        return space.patched(**({"targets": {"cpu": default}} if is_cpu else default))


def with_data(space: Space, part: Subgraph, file: Path) -> Space:
    """The caller's tensors are timed, and join the verification."""
    from safetensors.torch import save_file

    tensors = {
        str(i): x.detach().contiguous().to("cpu", copy=True) for i, x in enumerate(part.arguments)
    }
    save_file(tensors, file)
    return space.patched(arguments={name: {"file": str(file), "tensor": name} for name in tensors})
