"""What torch.compile calls, and what it gets back."""

import inspect
import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from types import FrameType
from typing import Any

import torch
from torch.fx import GraphModule

from .plan import MOST_SHAPES, Plan
from .settings import Settings

# PyTorch traces with global state, and two searches would disturb each other's times.
_planning = threading.RLock()
os.register_at_fork(after_in_child=_planning._at_fork_reinit)  # type: ignore[attr-defined]

# The function that torch.compile wraps around the user's. Its variable `self` is dynamo's context,
# on which each graph leaves its last plan for `explain`.
WRAPPER = "compile_wrapper"


def current_context() -> Any:
    frame: FrameType | None = sys._getframe(2)
    while frame is not None and frame.f_code.co_name != WRAPPER:
        frame = frame.f_back
    return frame.f_locals.get("self") if frame else None


def plans_of(compiled: Callable[..., Any]) -> list[Plan]:
    wrapper = getattr(compiled, "_compiled_call_impl", None) or getattr(
        compiled, "forward", compiled
    )
    wrapper = getattr(wrapper, "__func__", wrapper)
    if not inspect.isfunction(wrapper) or wrapper.__code__.co_name != WRAPPER:
        raise TypeError("explain takes what tiletune.jit or torch.compile has returned")
    context = inspect.getclosurevars(wrapper).nonlocals["self"]
    return list(vars(context).get("tiletune_plans", {}).values())


def backend(
    module: GraphModule, examples: Sequence[Any], options: Mapping[str, Any] | None = None
) -> Callable[..., Any]:
    """Plans at the first call for each set of shapes, when it has the caller's tensors."""
    settings = Settings.of(options or {})
    varying = [i for i, value in enumerate(examples) if not isinstance(value, torch.nn.Parameter)]
    plans: dict[tuple[Any, ...], Plan] = {}
    # Dynamo compiles a place in the code again when a size first changes.
    place = torch._guards.CompileContext.current_compile_id().frame_id

    def run(*args: Any) -> Any:
        key = tuple([getattr(args[i], "shape", args[i]) for i in varying])
        if key not in plans:
            with _planning:
                allowed = settings if len(plans) < MOST_SHAPES else None
                plans[key] = plans.get(key) or Plan(module, args, allowed)
        plan = plans[key]
        if context := current_context():
            vars(context).setdefault("tiletune_plans", {})[place] = plan
        return plan.run(*args)

    return run
