"""Spaces, results and kernels, on NumPy's arrays and PyTorch's tensors."""

import json
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tiletune
import torch
from numpy.testing import assert_allclose, assert_array_equal

LAYER = (Path(__file__).parents[1] / "data" / "payloads" / "layer.mlir").read_text()
AXPY = """func.func @axpy(%a: f32, %x: memref<?x?xf32>, %y: memref<?x?xf32>) {
  linalg.map ins(%x : memref<?x?xf32>) outs(%y : memref<?x?xf32>) (%xi: f32, %yi: f32) {
    %p = arith.mulf %a, %xi : f32
    %s = arith.addf %p, %yi : f32
    linalg.yield %s : f32
  }
  return
}"""
SMALL_COPY = {"D0": 8, "D1": 16, "D2": 256}


def draw(*shapes):
    random = np.random.default_rng(0)
    return [random.normal(size=shape).astype(np.float32) for shape in shapes]


def layer_inputs(batch=32):
    return draw((batch, 37), (50, 37), 50)


def assert_is_layer(result, x, w, b):
    x, w, b = map(np.asarray, (x, w, b))
    assert_allclose(np.asarray(result), np.maximum(x @ w.T + b, 0), atol=1e-4)


@pytest.fixture(scope="module")
def layer():
    space = tiletune.Space.from_mlir(LAYER, name="layer", constant=[1, 2])
    return space.patched(problems=[{"B": 32}, {"B": 4}]).tune(budget=0)


@pytest.fixture(scope="module")
def axpy():
    return tiletune.Space.from_mlir(AXPY).tune(budget=1, set={"B": 5, "D1": 24})


def test_a_shipped_space_is_tuned_run_and_queried():
    result = tiletune.Space.load("copy3d.json").tune(budget=3, set={**SMALL_COPY, "T": "f32"})
    source, target = draw((8, 16, 256), (8, 16, 256))
    assert result.kernel(source, target) is target
    assert_array_equal(target, source)
    assert tiletune.best("copy3d") == [result.best]
    assert [trial["status"] for trial in tiletune.trials("copy3d")].count("ok") >= 1
    assert len(json.loads(json.dumps(tiletune.trials("copy3d")))) == result.problems[0].tried == 3
    assert "copy3d" in tiletune.spaces()


@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy, lambda a: torch.tensor(a)])
@pytest.mark.parametrize("batch", [0, 1, 4, 32, 33, 100])
def test_any_batch_gives_an_array_of_the_callers_library(layer, convert, batch):
    inputs = [convert(array) for array in layer_inputs(batch)]
    for _ in range(2):
        result = layer.kernel(*inputs)
        assert type(result) is type(inputs[0])
        assert_is_layer(result, *inputs)
    assert len(layer.kernel.problems) == 2


def test_jax_arrays_pass_by_dlpack(layer):
    import jax.numpy as jnp

    inputs = [jnp.asarray(array) for array in layer_inputs()]
    assert_is_layer(layer.kernel(*inputs), *inputs)


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_strided_unaligned_and_broadcast_arguments_work(layer, convert):
    x, w, b = map(convert, draw((64, 40), (37, 50), 51))
    for rows in (x[::2, 3:], x.reshape(-1)[1 : 1 + 32 * 37].reshape(32, 37)):
        assert_is_layer(layer.kernel(rows, w.T, b[1:]), rows, w.T, b[1:])
    same = np.broadcast_to(np.asarray(x[0, :37]), (32, 37))
    assert_is_layer(layer.kernel(same, *layer_inputs()[1:]), same, *layer_inputs()[1:])


def test_wrong_arguments_are_named(layer):
    x, w, b = map(torch.tensor, layer_inputs())
    layer.kernel(x, w, b)
    with pytest.raises(TypeError, match="takes 3 arguments"):
        layer.kernel(x, w)
    for wrong in ((x.double(), w, b), (x, w.view(torch.int32), b)):
        with pytest.raises(TypeError, match=r"not \(.*(float64|int32)"):
            layer.kernel(*wrong)
    with pytest.raises(ValueError, match=r"float32\[50, 37\].* not .*float32\[37, 50\]"):
        layer.kernel(x, w.T, b)
    with pytest.raises(TypeError, match="argument 2 is a list"):
        layer.kernel(x, w, [0.0] * 50)
    with pytest.raises(ValueError, match="are on cpu and meta"):
        layer.kernel(x, w, b.to("meta"))


@pytest.mark.parametrize(
    "change",
    [
        lambda w: w[17, 5].fill_(9),
        lambda w: w.data.neg_(),
        lambda w: np.negative(w.numpy(), out=w.numpy()),
    ],
)
def test_a_constant_that_changes_is_packed_again(layer, change):
    x, w, b = map(torch.tensor, layer_inputs())
    assert layer.kernel._first.packs
    assert_is_layer(layer.kernel(x, w, b), x, w, b)
    change(w)
    assert_is_layer(layer.kernel(x, w, b), x, w, b)


def test_buffers_are_written_in_place_whatever_their_layout(axpy):
    x, whole = draw((5, 24), (24, 10))
    expected = whole.copy()
    expected.T[::2] += 3 * x
    assert axpy.kernel(3, x, whole.T[::2]) is None
    assert_allclose(whole, expected, atol=1e-5)
    x.flags.writeable = False
    axpy.kernel(1.0, x, np.zeros_like(x))
    with pytest.raises(ValueError, match="writes to argument 2, which is read-only"):
        axpy.kernel(1.0, x, x)


def test_an_output_may_overlap_an_input(axpy):
    block = torch.randn(5 * 24 + 16)
    x, y = block[:120].view(5, 24), block[16:].view(5, 24)
    expected = 2 * x + y
    axpy.kernel(2.0, x, y)
    torch.testing.assert_close(y, expected)


def test_another_shape_verifies_the_nearest_configuration_without_a_search(axpy):
    x, y = draw((7, 30), (7, 30))
    expected = 2 * x + y
    axpy.kernel(2.0, x, y)
    assert_allclose(y, expected, atol=1e-5)
    (trial,) = tiletune.trials(axpy.best.space, set={"B": 7})
    assert (trial.config, trial.verification) == (axpy.config, "full")


def test_an_export_loads_and_a_damaged_one_is_refused(layer, tmp_path):
    source, _ = layer.export(tmp_path)
    assert_is_layer(tiletune.load(tmp_path)(*layer_inputs(45)), *layer_inputs(45))
    text = source.read_text()
    source.write_text(text.replace("\n", "\r\n"))
    assert_is_layer(tiletune.load(source)(*layer_inputs()), *layer_inputs())
    for damaged in (text[:-400], text[:-400] + "00" + text[-400:]):
        source.write_text(damaged)
        with pytest.raises(tiletune.InputError, match="damaged"):
            tiletune.load(tmp_path)


def test_a_pytorch_function_becomes_a_space():
    def function(x, gain):
        return (x.softmax(-1) * gain).bfloat16(), x.amax(-1)

    inputs = torch.randn(6, 33), torch.randn(33)
    kernel = tiletune.Space.from_torch(function, inputs, batched=[0]).tune(budget=1).kernel
    inputs = torch.randn(20, 33), inputs[1]
    torch.testing.assert_close(kernel(*inputs), function(*inputs))
    assert kernel.problems == [{"B": 6}]


def test_bad_input_is_an_input_error():
    with pytest.raises(tiletune.InputError, match=r"payload.mlir:1:"):
        tiletune.Space.from_mlir("func.func @f(")
    with pytest.raises(tiletune.InputError, match="has 3 arguments"):
        tiletune.Space.from_mlir(LAYER, constant=[3])
    space = tiletune.Space.load("copy3d.json")
    for options in ({"budget": "soon"}, {"cache": "hot"}, {"target": "tpu"}, {"set": {"Q": 1}}):
        with pytest.raises(tiletune.InputError):
            space.tune(**options)
    with pytest.raises((tiletune.InputError, tiletune.MachineError), match="/proc/tune.db"):
        space.tune(db="/proc/tune.db", set=SMALL_COPY)


def test_threads_share_a_kernel(layer):
    def work(seed):
        inputs = [torch.tensor(array * seed) for array in layer_inputs(32 + seed)]
        for _ in range(50):
            assert_allclose(
                layer.kernel(*inputs), (inputs[0] @ inputs[1].T + inputs[2]).relu(), atol=1e-3
            )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_the_child_of_a_fork_runs_a_kernel(convert):
    space = tiletune.Space.from_mlir(AXPY, name="large")
    kernel = space.tune(budget=1, set={"B": 64, "D1": 4096}).kernel
    x = np.ones((64, 4096), np.float32)
    inputs = 1.0, convert(x), convert(0 * x)

    def run():
        kernel(*inputs)
        assert_array_equal(np.asarray(inputs[2]), run.count * x)

    run.count = 1
    run()
    run.count = 2
    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def once_stored(database, count, action):
    """Runs on another thread, which it could not if the search held the GIL."""

    def watch():
        while len(tiletune.trials(db=database)) < count:
            time.sleep(0.02)
        action()

    threading.Thread(target=watch, daemon=True).start()


def test_ctrl_c_stops_a_search_and_keeps_its_trials(tmp_path):
    space, database = tiletune.Space.load("copy3d.json"), tmp_path / "a.db"
    once_stored(database, 2, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        space.tune(budget="10m", db=database, set=SMALL_COPY)
    assert space.tune(budget=2, db=database, set=SMALL_COPY).problems[0].reused >= 2


def test_a_search_outlives_its_killed_workers(tmp_path, capsys):
    killed = []

    def kill_workers():
        for status in Path("/proc").glob("[0-9]*/stat"):
            try:
                pid, name, _, parent = status.read_text().split()[:4]
            except OSError:
                continue
            if name.startswith("(tune-") and parent == str(os.getpid()):
                os.kill(int(pid), signal.SIGKILL)
                killed.append(name)

    once_stored(tmp_path / "a.db", 1, kill_workers)
    space = tiletune.Space.load("copy3d.json")
    result = space.tune(budget=24, db=tmp_path / "a.db", set=SMALL_COPY, progress=True)
    assert killed
    assert result.problems[0].tried == 24
    assert "24 trials" in capsys.readouterr().err
