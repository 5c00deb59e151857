"""The functions of the benchmark, each as PyTorch and as JAX users write it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import torch
from jax import lax
from torch.nn import functional as nnf

Array = Any


@dataclass(frozen=True)
class Input:
    shape: tuple[int, ...]
    kind: str = "normal"  # Or "weight", "positive", "mask" or "index".
    limit: int = 0  # Of an index.


@dataclass(frozen=True)
class Function:
    in_torch: Callable[..., Array]
    in_jax: Callable[..., Array]
    inputs: list[Input]
    dtype: Any = torch.float32
    has_dynamic_batch: bool = False

    def draw_inputs(self) -> list[Array]:
        torch.manual_seed(0)
        return [self.draw(described) for described in self.inputs]

    def draw(self, described: Input) -> Array:
        if described.kind == "index":
            return torch.randint(described.limit, described.shape)
        if described.kind == "mask":
            return torch.rand(described.shape) < 0.75
        if described.kind == "positive":
            return (torch.rand(described.shape) + 0.5).to(self.dtype)
        values = torch.randn(described.shape)
        scale = values[0].numel() ** -0.5 if described.kind == "weight" else 1
        return (values * scale).to(self.dtype)


def data(*shape: int) -> list[Input]:
    return [Input(shape)]


def weight(*shape: int) -> list[Input]:
    return [Input(shape, "weight")]


def layer(outputs: int, inputs: int) -> list[Input]:
    return weight(outputs, inputs) + data(outputs)


def torch_rms_norm(x: Array, gain: Array) -> Array:
    wide = x.float()
    return gain * (wide * (wide.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt()).to(x.dtype)


def jax_rms_norm(x: Array, gain: Array) -> Array:
    wide = x.astype(jnp.float32)
    mean_square = jnp.square(wide).mean(-1, keepdims=True)
    return gain * (wide * lax.rsqrt(mean_square + 1e-6)).astype(x.dtype)


def jax_normalize(x: Array, gain: Array, bias: Array, axis: int = -1) -> Array:
    return jax.nn.standardize(x, axis, epsilon=1e-5) * gain + bias


def per_channel(values: Array) -> Array:
    return values.reshape(-1, 1, 1)


def jax_group_norm(x: Array, gain: Array, bias: Array) -> Array:
    normal = jax.nn.standardize(x.reshape(x.shape[0], 32, -1), epsilon=1e-5).reshape(x.shape)
    return normal * per_channel(gain) + per_channel(bias)


def jax_conv(x: Array, kernel: Array, stride: int = 1, dilation: int = 1, groups: int = 1) -> Array:
    rank = x.ndim - 2
    padding = [(size // 2 * dilation,) * 2 for size in kernel.shape[2:]]
    return lax.conv_general_dilated(
        x, kernel, rank * [stride], padding, None, rank * [dilation], feature_group_count=groups
    )


def jax_conv_bn_relu(x: Array, kernel: Array, *statistics: Array) -> Array:
    mean, variance, gain, bias = map(per_channel, statistics)
    return jax.nn.relu((jax_conv(x, kernel) - mean) * (gain * lax.rsqrt(variance + 1e-5)) + bias)


def jax_transposed_conv(x: Array, kernel: Array) -> Array:
    flipped = jnp.flip(kernel, (2, 3)).swapaxes(0, 1)
    return lax.conv_general_dilated(x, flipped, (1, 1), [(2, 2), (2, 2)], (2, 2))


def jax_attention(q: Array, k: Array, v: Array, mask: Array = True) -> Array:
    scores = jnp.einsum("...qd,...kd->...qk", q, k) * q.shape[-1] ** -0.5
    return jax.nn.softmax(scores, where=None if mask is True else mask) @ v


def jax_causal_attention(q: Array, k: Array, v: Array) -> Array:
    return jax_attention(q, k, v, jnp.tri(q.shape[-2], dtype=bool))


def encoder_layer(ops: dict[str, Any], x: Array, *parameters: Array) -> Array:
    """A layer of BERT base. Its parameters come in pairs, in the order of their use."""
    query, key, value, mix, norm1, up, down, norm2 = zip(
        parameters[::2], parameters[1::2], strict=True
    )
    linear, norm = ops["linear"], ops["norm"]
    heads = [linear(x, *pair).reshape(1, -1, 12, 64).swapaxes(1, 2) for pair in (query, key, value)]
    x = norm(x + linear(ops["attention"](*heads).swapaxes(1, 2).reshape(x.shape), *mix), *norm1)
    return norm(x + linear(ops["gelu"](linear(x, *up)), *down), *norm2)


def rotate_halves(join: Callable[..., Array], x: Array, cosines: Array, sines: Array) -> Array:
    return x * cosines + join([-x[..., 64:], x[..., :64]], -1) * sines


def torch_layer_norm(x: Array, gain: Array, bias: Array) -> Array:
    return nnf.layer_norm(x, gain.shape, gain, bias)


def jax_linear(x: Array, weights: Array, bias: Array = 0) -> Array:
    return x @ weights.T + bias


def jax_pool(x: Array, start: float, combine: Any, size: int, padding: int) -> Array:
    edges = 2 * [(0, 0)] + 2 * [(padding, padding)]
    return lax.reduce_window(x, start, combine, (1, 1, size, size), (1, 1, 2, 2), edges)


jax_gelu = partial(jax.nn.gelu, approximate=False)
attention = nnf.scaled_dot_product_attention
TORCH_OPS = {
    "linear": nnf.linear,
    "norm": torch_layer_norm,
    "gelu": nnf.gelu,
    "attention": attention,
}
JAX_OPS = {
    "linear": jax_linear,
    "norm": jax_normalize,
    "gelu": jax_gelu,
    "attention": jax_attention,
}
NORM = data(768) + data(768)
HALF = torch.bfloat16

FUNCTIONS = {
    # Maps
    "gelu": Function(nnf.gelu, jax_gelu, data(512, 3072)),
    "gelu_tanh": Function(partial(nnf.gelu, approximate="tanh"), jax.nn.gelu, data(512, 3072)),
    "mish": Function(nnf.mish, jax.nn.mish, data(256, 4096)),
    "silu_mul_bf16": Function(
        lambda gate, up: nnf.silu(gate) * up,
        lambda gate, up: jax.nn.silu(gate) * up,
        2 * data(128, 11008),
        HALF,
    ),
    "rope": Function(
        partial(rotate_halves, torch.cat),
        partial(rotate_halves, jnp.concatenate),
        data(1, 32, 256, 128) + 2 * data(256, 128),
    ),
    "to_channels_last": Function(
        lambda x: x.permute(0, 2, 3, 1).contiguous(),
        lambda x: x.transpose(0, 2, 3, 1),
        data(4, 64, 56, 56),
    ),
    "concat_relu": Function(
        lambda a, b: torch.cat([a, b], 1).relu(),
        lambda a, b: jax.nn.relu(jnp.hstack([a, b])),
        data(4, 96, 28, 28) + data(4, 160, 28, 28),
    ),
    "embedding": Function(
        nnf.embedding,
        lambda rows, table: table[rows],
        [Input((8, 128), "index", 30522), *data(30522, 768)],
    ),
    # Reductions and row-wise chains
    "softmax": Function(lambda x: x.softmax(-1), jax.nn.softmax, data(1024, 1024)),
    "log_softmax": Function(lambda x: x.log_softmax(-1), jax.nn.log_softmax, data(128, 10000)),
    "channel_softmax": Function(
        lambda x: x.softmax(1), partial(jax.nn.softmax, axis=1), data(2, 21, 128, 128)
    ),
    "layernorm": Function(torch_layer_norm, jax_normalize, data(1024, 768) + NORM),
    "add_layernorm": Function(
        lambda x, y, *norm: torch_layer_norm(x + y, *norm),
        lambda x, y, *norm: jax_normalize(x + y, *norm),
        2 * data(1024, 768) + NORM,
    ),
    "rmsnorm_bf16": Function(torch_rms_norm, jax_rms_norm, data(512, 4096) + data(4096), HALF),
    "groupnorm_silu": Function(
        lambda x, gain, bias: nnf.silu(nnf.group_norm(x, 32, gain, bias)),
        lambda *inputs: jax.nn.silu(jax_group_norm(*inputs)),
        data(2, 320, 32, 32) + 2 * data(320),
    ),
    "cross_entropy": Function(
        nnf.cross_entropy,
        lambda x, labels: -jax.nn.log_softmax(x)[jnp.arange(64), labels].mean(),
        [*data(64, 32000), Input((64,), "index", 32000)],
    ),
    "argmax": Function(lambda x: x.argmax(-1), lambda x: x.argmax(-1), data(32, 32000)),
    "column_sum": Function(lambda x: x.sum(0), lambda x: x.sum(0), data(1024, 2048)),
    "mse_loss": Function(nnf.mse_loss, lambda a, b: jnp.square(a - b).mean(), 2 * data(256, 4096)),
    # Contractions
    "bmm": Function(torch.bmm, jnp.matmul, data(12, 256, 64) + data(12, 64, 256)),
    "matvec": Function(nnf.linear, jax_linear, data(1, 2048) + data(4096, 2048)),
    "matvec_bf16": Function(nnf.linear, jax_linear, data(1, 4096) + data(4096, 4096), HALF),
    "linear_batch8": Function(nnf.linear, jax_linear, data(8, 1024) + layer(4096, 1024)),
    "linear_gelu": Function(
        lambda *inputs: nnf.gelu(nnf.linear(*inputs)),
        lambda *inputs: jax_gelu(jax_linear(*inputs)),
        data(128, 768) + layer(3072, 768),
    ),
    "linear_relu_dyn": Function(
        lambda *inputs: nnf.linear(*inputs).relu(),
        lambda *inputs: jax.nn.relu(jax_linear(*inputs)),
        data(256, 1024) + layer(1024, 1024),
        has_dynamic_batch=True,
    ),
    "swiglu": Function(
        lambda x, gate, up: nnf.silu(nnf.linear(x, gate)) * nnf.linear(x, up),
        lambda x, gate, up: jax.nn.silu(x @ gate.T) * (x @ up.T),
        data(64, 512) + 2 * weight(1376, 512),
    ),
    # Convolutions and pooling
    "conv_bn_relu": Function(
        lambda x, kernel, *statistics: nnf.batch_norm(
            nnf.conv2d(x, kernel, padding=1), *statistics
        ).relu(),
        jax_conv_bn_relu,
        data(1, 64, 56, 56)
        + weight(64, 64, 3, 3)
        + data(64)
        + [Input((64,), "positive")]
        + 2 * data(64),
    ),
    "conv_strided": Function(
        partial(nnf.conv2d, stride=2, padding=1),
        partial(jax_conv, stride=2),
        data(1, 64, 56, 56) + weight(128, 64, 3, 3),
    ),
    "conv_pointwise": Function(nnf.conv2d, jax_conv, data(1, 256, 28, 28) + weight(128, 256, 1, 1)),
    "conv_grouped": Function(
        partial(nnf.conv2d, padding=1, groups=8),
        partial(jax_conv, groups=8),
        data(1, 256, 28, 28) + weight(256, 32, 3, 3),
    ),
    "conv1d_dilated": Function(
        partial(nnf.conv1d, padding=2, dilation=2),
        partial(jax_conv, dilation=2),
        data(2, 64, 1000) + weight(64, 64, 3),
    ),
    "conv3d": Function(
        partial(nnf.conv3d, padding=1), jax_conv, data(1, 16, 8, 28, 28) + weight(32, 16, 3, 3, 3)
    ),
    "conv_transposed": Function(
        partial(nnf.conv_transpose2d, stride=2, padding=1),
        jax_transposed_conv,
        data(1, 32, 16, 16) + weight(32, 32, 4, 4),
    ),
    "depthwise": Function(
        partial(nnf.conv2d, padding=1, groups=144),
        partial(jax_conv, groups=144),
        data(1, 144, 56, 56) + data(144, 1, 3, 3),
    ),
    "maxpool": Function(
        lambda x: nnf.max_pool2d(x, 3, 2, 1),
        lambda x: jax_pool(x, -jnp.inf, lax.max, 3, 1),
        data(1, 64, 112, 112),
    ),
    "avgpool": Function(
        lambda x: nnf.avg_pool2d(x, 2),
        lambda x: jax_pool(x, 0.0, lax.add, 2, 0) / 4,
        data(2, 128, 56, 56),
    ),
    # Attention
    "sdpa_causal": Function(
        partial(attention, is_causal=True), jax_causal_attention, 3 * data(1, 12, 256, 64)
    ),
    "sdpa_masked": Function(
        attention, jax_attention, [*3 * data(2, 8, 197, 64), Input((2, 1, 1, 197), "mask")]
    ),
    "bert_layer": Function(
        partial(encoder_layer, TORCH_OPS),
        partial(encoder_layer, JAX_OPS),
        data(1, 128, 768) + 4 * layer(768, 768) + NORM + layer(3072, 768) + layer(768, 3072) + NORM,
    ),
}
