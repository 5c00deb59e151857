"""tiletune.jit and the backend of torch.compile."""

import json

import pytest
import tiletune
import torch
from tiletune._torch import backend, plan, subgraph
from torch import nn
from torch.nn import functional as nnf
from torch.testing import assert_close


@pytest.fixture(autouse=True)
def kernels_always_win(monkeypatch):
    """No result may depend on the machine's times."""
    monkeypatch.setattr(
        plan, "microseconds", lambda calls, *_, **__: [1.0 + i for i in range(len(calls))]
    )
    torch.manual_seed(0)
    torch.compiler.reset()
    with torch.no_grad():
        yield


def compile_model(model):
    return torch.compile(model, backend="tiletune", options={"budget": 0})


def placement(compiled):
    return [(record["backend"], record["ops"]) for record in tiletune.explain(compiled)]


def test_a_function_is_fused_explained_and_right_at_a_new_size():
    def mlp(x, w, b):
        return nnf.gelu(nnf.linear(x, w, b))

    compiled = tiletune.jit(budget=3)(mlp)
    assert tiletune.explain(compiled) == []
    w, b = torch.randn(40, 24), torch.randn(40)
    counts = []
    for batch in (16, 16, 9, 30):
        x = torch.randn(batch, 24)
        assert_close(compiled(x, w, b), mlp(x, w, b), atol=1e-4, rtol=1e-4)
        assert placement(compiled) == [("tiletune", ["linear", "gelu"])]
        counts.append(len(tiletune.trials()))
    assert counts == [3, 3, 4, 5]
    (record,) = json.loads(json.dumps(tiletune.explain(compiled)))
    assert record.keys() == {"ops", "backend", "time_us", "torch_time_us", "reason"}


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(8, 8, 3, padding=1), nn.BatchNorm2d(8)

    def forward(self, x):
        y = self.norm(self.conv(x))
        y += x
        return nnf.max_pool2d(nnf.relu(y, inplace=True), 2)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_a_convolutional_block_keeps_its_layout_and_follows_its_weights(layout):
    model = Residual().eval()
    compiled = compile_model(model)
    x = torch.randn(2, 8, 10, 10).contiguous(memory_format=layout)
    for _ in range(2):
        assert_close(compiled(x), model(x), check_stride=True)
        model.load_state_dict(Residual().state_dict())
    assert placement(compiled) == [
        ("tiletune", ["conv2d", "batch_norm", "add", "relu"]),
        ("tiletune", ["max_pool2d"]),
    ]


def test_two_models_of_one_class_have_their_own_weights():
    x = torch.randn(12, 32)
    models = [nn.Linear(32, 48) for _ in range(2)]
    compiled = [compile_model(model) for model in models]
    for change in (lambda w: w[3, 4].fill_(5), lambda w: w.data.mul_(2), lambda w: None):
        for model, tuned in zip(models, compiled, strict=True):
            assert_close(tuned(x), model(x))
            assert placement(tuned) == [("tiletune", ["linear"])]
            change(model.weight)


def test_attention_that_is_written_out_is_one_part():
    def attend(qkv):
        q, k, v = (part.view(2, 20, 2, 8).transpose(1, 2) for part in qkv.split(16, -1))
        return ((q @ k.mT * 0.3).softmax(-1) @ v).transpose(1, 2).contiguous().view(2, 20, 16)

    compiled, qkv = tiletune.jit(attend, budget=0), torch.randn(2, 20, 48)
    assert_close(compiled(qkv), attend(qkv))
    assert placement(compiled) == [
        ("tiletune", ["matmul", "mul", "softmax", "matmul", "contiguous"])
    ]


def test_other_ops_and_graph_breaks_run_in_pytorch():
    def function(x, rows):
        y = x.tanh()
        order = y.t().sort(0).values
        if order.sum() > 1e9:
            return order
        return (order.t() + y)[rows], x.view(-1)

    compiled, x = tiletune.jit(function, budget=0), torch.randn(8, 30)
    result = compiled(x, torch.tensor([1, 7]))
    assert_close(result, function(x, torch.tensor([1, 7])))
    assert result[1].data_ptr() == x.data_ptr()
    assert {("tiletune", "tanh"), ("torch", "sort"), ("torch", "index")} <= {
        (where, ops[0]) for where, ops in placement(compiled)
    }
    with pytest.raises(IndexError):
        compiled(x, torch.tensor([1, 8]))


def test_a_mutation_of_an_input_happens_once():
    x = torch.randn(4, 8)
    same, compiled = x.clone(), tiletune.jit(lambda x: x[1].mul_(2).tanh(), budget=0)
    assert_close(compiled(x), same[1].mul_(2).tanh())
    assert_close(x, same)
    assert "mutates an input" in tiletune.explain(compiled)[0].reason


def test_no_op_moves_past_a_mutation():
    def function(x):
        y = x.cumsum(0)
        before, copy = y.sin(), y.t().reshape(-1)
        y[0].mul_(torch.tensor(2.0))
        return before + y, copy

    compiled, x = tiletune.jit(function, budget=0), torch.randn(4, 8)
    assert_close(compiled(x), function(x))
    assert placement(compiled).count(("tiletune", ["sin"])) == 1


def test_a_deep_network_changes_its_layout_unseen():
    class Network(nn.Sequential):
        def forward(self, x):
            y = super().forward(x)
            return y, y.view(2, -1)[:, 5]

    model = Network(nn.Conv2d(3, 32, 3, 2), *(nn.Conv2d(32, 32, 3, padding=1) for _ in range(2)))
    compiled, x = compile_model(model), torch.randn(2, 3, 11, 13)
    assert_close(compiled(x), model(x), atol=1e-4, rtol=1e-4)
    last = compile_model(nn.Sequential(*model))
    assert_close(last(x), model(x)[0], atol=1e-4, rtol=1e-4, check_stride=True)
    assert placement(last) == [
        ("tiletune", ["conv2d", "contiguous"]),
        ("tiletune", ["conv2d"]),
        ("tiletune", ["conv2d", "contiguous"]),
    ]


def test_endless_new_shapes_are_left_to_pytorch(monkeypatch):
    monkeypatch.setattr(backend, "MOST_SHAPES", 1)
    compiled = tiletune.jit(lambda x: x.cos(), budget=0)
    for size, expected in [(2, "tiletune"), (3, "tiletune"), (4, "torch"), (3, "tiletune")]:
        assert_close(compiled(torch.ones(size)), torch.ones(size).cos())
        assert placement(compiled) == [(expected, ["cos"])]


def test_training_updates_statistics_once_and_has_gradients():
    model, same, x = nn.BatchNorm1d(4), nn.BatchNorm1d(4), torch.randn(6, 4)
    compiled = compile_model(model)
    assert_close(compiled(x), same(x))
    with torch.enable_grad():
        for module in (compiled, same):
            module(x).square().sum().backward()
    assert "gradients" in tiletune.explain(compiled)[0].reason
    assert_close(model.state_dict(), same.state_dict())
    assert_close(model.weight.grad, same.weight.grad)


def test_planning_draws_no_random_numbers():
    def noisy(x):
        return (x + torch.rand_like(x)).relu()

    results = []
    for function in (tiletune.jit(noisy, budget=0), noisy):
        torch.manual_seed(1)
        results.append(function(torch.zeros(50)))
    assert_close(*results)


def test_integer_division_still_raises():
    compiled = tiletune.jit(lambda a, b: a % b, budget=0)
    ones = torch.ones(8, dtype=torch.int64)
    assert_close(compiled(ones, ones), 0 * ones)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        compiled(ones, 0 * ones)


def test_a_slower_or_wrong_kernel_is_not_used(monkeypatch):
    x = torch.randn(8, 30)
    monkeypatch.setattr(plan, "microseconds", lambda calls, *_, **__: [2.0, 1.0][: len(calls)])
    slow = tiletune.jit(lambda x: x.tanh(), budget=0)
    slow(x)
    assert [(r.backend, r.reason[:17]) for r in tiletune.explain(slow)] == [
        ("torch", "PyTorch is faster")
    ]
    monkeypatch.setattr(subgraph, "Kernel", lambda _: torch.sin)
    wrong = tiletune.jit(lambda x: x.tanh(), budget=0)
    assert_close(wrong(x), x.tanh())
    assert "differs" in tiletune.explain(wrong)[0].reason


def test_a_database_that_cannot_be_written_leaves_the_work_to_pytorch():
    compiled, x = tiletune.jit(lambda x: x.exp(), budget=0, db="/proc/none/tune.db"), torch.randn(9)
    with pytest.warns(UserWarning, match="/proc/none"):
        assert_close(compiled(x), x.exp())


def test_a_wrong_option_is_named():
    with pytest.raises(tiletune.InputError, match="no option 'buget'"):
        tiletune.jit(buget=3)
    with pytest.raises(TypeError, match="torch.compile"):
        tiletune.explain(nn.ReLU())


def test_a_second_process_tunes_nothing(python, tmp_path):
    program = """
import sys, torch
model = torch.nn.Sequential(torch.nn.Linear(24, 56), torch.nn.SiLU())
x = torch.randn(10, 24)
with torch.inference_mode():
    torch.testing.assert_close(torch.compile(model, backend="tiletune", options={"budget": 4})(x), model(x))
import tiletune
print(len(tiletune.trials()), "torch_mlir" in sys.modules)
"""
    outputs = [python(program, TUNE_DB=str(tmp_path / "a.db")) for _ in range(2)]
    assert outputs == ["4 True\n", "4 False\n"]


def test_a_model_from_the_hub_matches_eager_on_text():
    from transformers import AutoModel, AutoTokenizer

    name = "sentence-transformers/all-MiniLM-L6-v2"
    model, tokenizer = AutoModel.from_pretrained(name).eval(), AutoTokenizer.from_pretrained(name)
    compiled = compile_model(model)
    sentences = [
        "A tuner searches the tile sizes of a kernel.",
        "It verifies each.",
        "Then it times them.",
    ]
    for texts in (sentences[:2], [f"{sentence} That is all." for sentence in sentences]):
        inputs = tokenizer(texts, padding=True, return_tensors="pt")
        assert_close(
            compiled(**inputs).last_hidden_state,
            model(**inputs).last_hidden_state,
            atol=1e-4,
            rtol=1e-4,
        )
        tuned = [op for where, ops in placement(compiled) if where == "tiletune" for op in ops]
        assert tuned.count("linear") == 37
        assert tuned.count("scaled_dot_product_attention") == 6
