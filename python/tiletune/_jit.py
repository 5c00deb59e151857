"""The entry points for PyTorch, which import it only when they are called."""

from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

from ._queries import Record

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def jit(function: Function, /, **options: Any) -> Function: ...
@overload
def jit(**options: Any) -> Callable[[Function], Function]: ...
def jit(function: Function | None = None, /, **options: Any) -> Any:
    """Decorates a PyTorch function, which is then tuned when it is first called.

    The options are `budget`, `db` and `progress`, as for `torch.compile(backend="tiletune")`.
    """
    import torch

    from ._torch.backend import backend
    from ._torch.settings import Settings

    Settings.of(options)

    def decorate(function: Function) -> Function:
        return cast(Function, torch.compile(function, backend=backend, options=options))

    return decorate if function is None else decorate(function)


def explain(compiled: Callable[..., Any]) -> list[Record]:
    """Says where each part of a compiled function or model runs, and why.

    A record has `ops`, `backend`, `time_us`, `torch_time_us` and `reason`. They describe the last
    call, and there are none before the first.
    """
    from ._torch.backend import plans_of

    return [Record(record) for plan in plans_of(compiled) for record in plan.records()]
