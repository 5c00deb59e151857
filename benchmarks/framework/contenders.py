"""Each contender as a call without arguments, on inputs that it already holds."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import iree.runtime
import jax
import torch
from functions import Function
from torch._inductor import cpu_vec_isa

Call = Callable[[], Any]


def set_up(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    os.environ["XLA_FLAGS"] = f"--xla_cpu_multi_thread_eigen={str(threads > 1).lower()}"
    iree.runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    # conda-forge's PyTorch leaves this library out of inductor's code, which then stays scalar.
    for library in Path(sys.prefix).glob("lib/libsleef.so"):
        os.environ["LD_PRELOAD"] = str(library)
        ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
    if not cpu_vec_isa.pick_vec_isa():
        raise SystemExit("inductor cannot compile vector code here, so it would be no fair peer")


def eager(function: Function, inputs: list[Any]) -> Call:
    return lambda: function.in_torch(*inputs)


def inductor(function: Function, inputs: list[Any]) -> Call:
    torch.compiler.reset()
    compiled = torch.compile(lambda *values: function.in_torch(*values), dynamic=False)
    return lambda: compiled(*inputs)


def xla(function: Function, inputs: list[Any]) -> Call:
    arrays = [jax.numpy.array(jax.numpy.from_dlpack(tensor)) for tensor in inputs]
    compiled = jax.jit(function.in_jax)
    return lambda: compiled(*arrays).block_until_ready()


def with_iree(payload: Path, inputs: list[Any], threads: int, tiles_data: bool) -> Call:
    binary = payload.with_suffix(".tiled.vmfb" if tiles_data else ".vmfb")
    if not binary.exists():
        flags = [
            "--iree-hal-target-device=local",
            "--iree-hal-local-target-device-backends=llvm-cpu",
            "--iree-llvmcpu-target-cpu=host",
            "--iree-opt-level=O3",
            f"--iree-opt-data-tiling={int(tiles_data)}",
        ]
        compiler = Path(sys.executable).with_name("iree-compile")
        subprocess.run([compiler, payload, *flags, "-o", binary], check=True, timeout=120)
    config = iree.runtime.Config("local-sync" if threads == 1 else "local-task")
    code = iree.runtime.VmModule.copy_buffer(config.vm_instance, binary.read_bytes())
    entry = iree.runtime.load_vm_module(code, config)[payload.stem]

    def place(tensor: Any) -> Any:
        if tensor.dtype != torch.bfloat16:
            return iree.runtime.asdevicearray(config.device, tensor.numpy())
        return config.device.allocator.allocate_buffer_copy(
            iree.runtime.MemoryType.DEVICE_LOCAL,
            iree.runtime.BufferUsage.DEFAULT,
            config.device,
            tensor.view(torch.int16).numpy(),
            iree.runtime.HalElementType.BFLOAT_16,
        )

    arrays = [place(tensor) for tensor in inputs]
    return lambda: entry(*arrays)


def exported(source: Path, inputs: list[Any], like: Any) -> Call:
    """Like its peers, it allocates its result in each call."""
    binary = source.with_suffix(".so")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", binary, "-lm"], check=True)
    library = ctypes.CDLL(str(binary))

    def entry(name: str, result: Any, *parameters: Any) -> Any:
        return ctypes.CFUNCTYPE(result, *parameters)((f"{source.stem}_{name}", library))

    address = ctypes.c_void_p
    problem = entry("tuned", address, ctypes.c_size_t)(0)
    size = entry("workspace_bytes", ctypes.c_int64, address)(problem)
    workspace = torch.empty(size + 1, dtype=torch.uint8)
    run = entry("run", ctypes.c_int, address, address, address)
    operands = (address * (len(inputs) + 1))(*(tensor.data_ptr() for tensor in inputs))

    def call() -> Any:
        result = torch.empty(like.shape, dtype=like.dtype)
        operands[len(inputs)] = result.data_ptr()
        if status := run(problem, operands, workspace.data_ptr()):
            raise RuntimeError(f"{source} returned the status {status}")
        return result

    return call
