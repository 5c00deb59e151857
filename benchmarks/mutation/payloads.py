"""The payloads. Their sizes are small, and mostly not divisible by a tile size."""

import math
from collections.abc import Callable

from graph import Graph, Payload, Scalar, Tensor

PAYLOADS: dict[str, Payload] = {}

# Domains that tiletune is not told about.
FINITE = (-3e38, 3e38)
POSITIVE = (1e-30, 3e38)


def payload(build: Callable[[Graph], Tensor]) -> None:
    graph = Graph()
    PAYLOADS[build.__name__] = Payload(build.__name__, graph, build(graph))


def clamp(x: Scalar, low: float, high: float) -> Scalar:
    """As torch-mlir lowers torch.clamp."""
    raised = x.like(low).where(x.cmp("ult", low), x)
    return x.like(high).where(raised.cmp("ugt", high), raised)


def relu(x: Scalar) -> Scalar:
    return x.where(x.cmp("ugt", 0), 0)


def gelu_of(x: Scalar) -> Scalar:
    return ((x / math.sqrt(2)).math("erf") + 1) * 0.5 * x


def widen(x: Scalar) -> Scalar:
    return x.cast("extf", "f32")


def softmax_of(g: Graph, x: Tensor) -> Tensor:
    shifted = g.map(Scalar.__sub__, x, g.column(g.arg_reduce("maximumf", "ogt", x)[0]))
    powers = g.map(lambda x: x.math("exp"), shifted)
    return g.map(Scalar.__truediv__, powers, g.reduce("addf", powers, keep=True))


# Elementwise ops with clamps and thresholds


@payload
def relu6(g: Graph) -> Tensor:
    return g.map(lambda x: clamp(x, 0, 6), g.input("53x131xf32"))


@payload
def hardswish_f16(g: Graph) -> Tensor:
    x = g.input("23x77xf16")
    return g.map(lambda x: (x + 3).op("maximumf", 0).op("minimumf", 6) / 6 * x, x)


@payload
def softplus(g: Graph) -> Tensor:
    def body(x: Scalar) -> Scalar:
        scaled = x * 0.25
        return x.where(scaled.cmp("ogt", 20), scaled.math("exp").math("log1p") / 0.25)

    return g.map(body, g.input("47x101xf32"))


@payload
def hardshrink(g: Graph) -> Tensor:
    x = g.input("21x67xf32")
    return g.map(lambda x: x.where(x.cmp("ogt", 0.3).op("ori", x.cmp("olt", -0.3)), 0), x)


@payload
def clip_gradient(g: Graph) -> Tensor:
    scaled = g.map(lambda x: x * 0.125, g.input("2053xf32"))
    return g.map(lambda x: x.op("maximumf", -1000).op("minimumf", 1000), scaled)


@payload
def nan_to_num(g: Graph) -> Tensor:
    def body(x: Scalar) -> Scalar:
        number = x.where(x.cmp("ord", x), 0)
        return x.like(65504).where(number.cmp("oeq", math.inf), number)

    return g.map(body, g.input("51x83xf32"))


@payload
def gelu(g: Graph) -> Tensor:
    return g.map(gelu_of, g.map(Scalar.__add__, g.input("13x139xf32"), g.input("139xf32")))


@payload
def silu_mul_bf16(g: Graph) -> Tensor:
    def silu(x: Scalar) -> Scalar:
        wide = widen(x)
        return (wide / ((wide * -1).math("exp") + 1)).cast("truncf", "bf16")

    return g.map(Scalar.__mul__, g.map(silu, g.input("37x151xbf16")), g.input("37x151xbf16"))


@payload
def adam_step(g: Graph) -> Tensor:
    weight, mean, variance = g.input("1543xf32"), g.input("1543xf32"), g.input("1543xf32", POSITIVE)
    step = g.map(lambda m, v: m / (v.math("sqrt") + 1e-4), mean, variance)
    return g.map(lambda w, s: w - s * 0.01, weight, step)


# Masks


@payload
def masked_fill(g: Graph) -> Tensor:
    x, mask = g.input("29x71xf32"), g.input("71xi64")
    return g.map(lambda x, m: x.where(m.cmp("ne", 0), -1e9), x, mask)


@payload
def causal_mask(g: Graph) -> Tensor:
    def body(x: Scalar) -> Scalar:
        return (x * 0.125).where(g.index(1, "i64").cmp("sle", g.index(0, "i64")), -math.inf)

    return g.map(body, g.input("43x43xf32"), shape=(43, 43))


@payload
def dropout(g: Graph) -> Tensor:
    x, noise = g.input("17x97xf32"), g.input("17x97xi32")
    return g.map(lambda x, n: (x / 0.9).where(n.cmp("uge", 429496730), 0), x, noise)


# Casts and quantization


@payload
def quantize_i8(g: Graph) -> Tensor:
    def body(x: Scalar) -> Scalar:
        level = (x / 0.05).math("roundeven") + 3
        return level.op("maximumf", -128).op("minimumf", 127).cast("fptosi", "i8")

    return g.map(body, g.input("19x113xf32", FINITE), to="i8")


@payload
def to_pixels(g: Graph) -> Tensor:
    return g.map(lambda x: (x * 255).cast("fptoui", "i8"), g.input("37x53xf32", (0, 1)), to="i8")


@payload
def dequantize_u8(g: Graph) -> Tensor:
    def body(q: Scalar, scale: Scalar) -> Scalar:
        return (q.cast("extui", "i32") - 128).cast("sitofp", "f32") * scale

    return g.map(body, g.input("23x89xi8"), g.input("23x1xf32"), to="f32")


@payload
def saturate_f16(g: Graph) -> Tensor:
    x = g.input("1777xf32")
    return g.map(lambda x: clamp(x, -65504, 65504).cast("truncf", "f16"), x, to="f16")


@payload
def requantize(g: Graph) -> Tensor:
    def body(x: Scalar) -> Scalar:
        scaled = (x.cast("extsi", "i64") * 1518500250 + 2**39).op("shrsi", 40)
        return scaled.op("maxsi", -128).op("minsi", 127).cast("trunci", "i8")

    return g.map(body, g.input("17x103xi32"), to="i8")


# Integer arithmetic


@payload
def saturating_add_i16(g: Graph) -> Tensor:
    def body(a: Scalar, b: Scalar) -> Scalar:
        total = a.cast("extsi", "i32") + b.cast("extsi", "i32")
        return total.op("maxsi", -32768).op("minsi", 32767).cast("trunci", "i16")

    return g.map(body, g.input("43x127xi16"), g.input("43x127xi16"))


@payload
def floor_divide(g: Graph) -> Tensor:
    def body(a: Scalar, b: Scalar) -> Scalar:
        quotient, rest = a.op("divsi", b), a.op("remsi", b)
        return (quotient - 1).where(
            rest.cmp("ne", 0).op("andi", a.op("xori", b).cmp("slt", 0)), quotient
        )

    return g.map(body, g.input("11x97xi32"), g.input("11x97xi32", (1, 2**31 - 1)))


@payload
def hash_bucket(g: Graph) -> Tensor:
    def body(x: Scalar) -> Scalar:
        mixed = x.op("xori", x.op("shrui", 33)) * 0x2545F4914F6CDD1D
        return mixed.op("remui", 1000003)

    return g.map(body, g.input("1201xi64"))


@payload
def unpack_nibbles(g: Graph) -> Tensor:
    words, shifts = g.input("31x59xi32"), g.input("59xi32", (0, 31))
    return g.map(lambda w, s: w.op("shrui", s).op("andi", 15) - 8, words, shifts)


# Sums


@payload
def row_mean(g: Graph) -> Tensor:
    return g.map(lambda s: s / 333, g.reduce("addf", g.input("13x333xf32")))


@payload
def column_sum_f64(g: Graph) -> Tensor:
    return g.reduce("addf", g.input("149x37xf64"), axes=[0])


@payload
def long_sum(g: Graph) -> Tensor:
    return g.reduce("addf", g.input("30011xf32"), axes=[0])


@payload
def long_sum_f16(g: Graph) -> Tensor:
    return g.reduce("addf", g.input("3x4099xf16"))


@payload
def sum_bf16(g: Graph) -> Tensor:
    total = g.reduce("addf", g.input("5x2503xbf16"), term=widen, to="f32", padding=[0])
    return g.map(lambda s: s.cast("truncf", "bf16"), total, to="bf16")


@payload
def sum_i32(g: Graph) -> Tensor:
    x = g.input("7x601xi32")
    return g.reduce("addi", x, term=lambda x: x.cast("extsi", "i64"), to="i64", padding=[0])


@payload
def count_above(g: Graph) -> Tensor:
    def term(x: Scalar) -> Scalar:
        return x.cmp("oge", 2.5).cast("extui", "i32")

    return g.reduce("addi", g.input("5x1009xf32"), term=term, to="i32", padding=[0])


@payload
def row_product(g: Graph) -> Tensor:
    return g.reduce("mulf", g.input("41x21xf32"))


# Maxima, minima, any and all


@payload
def long_max(g: Graph) -> Tensor:
    return g.reduce("maximumf", g.input("2x20011xf32"))


@payload
def nanmin(g: Graph) -> Tensor:
    return g.reduce("minnumf", g.input("3001xf32"), axes=[0])


@payload
def absmax_f16(g: Graph) -> Tensor:
    x = g.input("7x769xf16")
    return g.reduce("maximumf", g.map(lambda x: x.math("absf"), x))


@payload
def max_of_products(g: Graph) -> Tensor:
    a, b = g.input("16x101xf32"), g.input("16x101xf32")
    return g.reduce("maximumf", a, b, term=Scalar.__mul__, padding=[-math.inf, 1])


@payload
def column_min_i8(g: Graph) -> Tensor:
    return g.reduce("minsi", g.input("1031x5xi8"), axes=[0])


@payload
def any_true(g: Graph) -> Tensor:
    return g.reduce("ori", g.input("4x9001xi1"))


@payload
def all_true(g: Graph) -> Tensor:
    return g.reduce("andi", g.input("9x211xi1"))


@payload
def all_close(g: Graph) -> Tensor:
    def close(a: Scalar, b: Scalar) -> Scalar:
        return (a - b).math("absf").cmp("ole", 0.015625)

    a, b = g.input("6x307xf32"), g.input("6x307xf32")
    return g.reduce("andi", a, b, term=close, to="i1", padding=[0, 0])


@payload
def argmax(g: Graph) -> Tensor:
    return g.arg_reduce("maximumf", "ogt", g.input("4x5003xf32"))[1]


@payload
def argmin_i32(g: Graph) -> Tensor:
    return g.arg_reduce("minsi", "slt", g.input("11x263xi32"))[1]


# Softmax, norms and losses


@payload
def softmax(g: Graph) -> Tensor:
    return softmax_of(g, g.input("33x203xf32"))


@payload
def logsumexp(g: Graph) -> Tensor:
    x = g.input("5x1013xf32")
    top = g.reduce("maximumf", x, keep=True)
    total = g.reduce("addf", g.map(lambda x, m: (x - m).math("exp"), x, top), keep=True)
    return g.map(lambda s, m: s.math("log") + m, total, top)


@payload
def layernorm(g: Graph) -> Tensor:
    x, weight, bias = g.input("37x197xf32"), g.input("197xf32"), g.input("197xf32")
    centred = g.map(lambda x, s: x - s / 197, x, g.reduce("addf", x, keep=True))
    squares = g.reduce("addf", centred, term=lambda x: x * x, keep=True, padding=[0])
    scale = g.map(lambda s: (s / 197 + 1e-5).math("rsqrt"), squares)
    return g.map(lambda x, s, w, b: x * s * w + b, centred, scale, weight, bias)


@payload
def rmsnorm_bf16(g: Graph) -> Tensor:
    x, weight = g.map(widen, g.input("35x389xbf16"), to="f32"), g.input("389xbf16")
    squares = g.reduce("addf", x, term=lambda x: x * x, keep=True, padding=[0])
    scale = g.map(lambda s: (s / 389 + 1e-6).math("rsqrt"), squares)
    return g.map(lambda x, s, w: (x * s).cast("truncf", "bf16") * w, x, scale, weight, to="bf16")


@payload
def l2_normalize(g: Graph) -> Tensor:
    x = g.input("41x157xf32")
    squares = g.reduce("addf", x, term=lambda x: x * x, keep=True, padding=[0])
    return g.map(lambda x, s: x / s.math("sqrt").op("maximumf", 1e-12), x, squares)


@payload
def binary_cross_entropy(g: Graph) -> Tensor:
    def loss(p: Scalar, y: Scalar) -> Scalar:
        hit, miss = (q.math("log").op("maximumf", -100) for q in (p, p.like(1) - p))
        return (y - 1) * miss - y * hit

    losses = g.map(loss, g.input("6x251xf32", (0, 1)), g.input("6x251xf32", (0, 1)))
    return g.map(lambda s: s / 251, g.reduce("addf", losses))


@payload
def kl_divergence(g: Graph) -> Tensor:
    p, q = g.input("9x181xf32", POSITIVE), g.input("9x181xf32", POSITIVE)
    return g.reduce("addf", g.map(lambda p, q: p * (p.math("log") - q.math("log")), p, q))


@payload
def huber_loss(g: Graph) -> Tensor:
    def loss(a: Scalar, b: Scalar) -> Scalar:
        error = (a - b).math("absf")
        return (error * error * 0.5).where(error.cmp("olt", 10), (error - 5) * 10)

    return g.reduce("addf", g.map(loss, g.input("23x61xf32"), g.input("23x61xf32")), axes=[0, 1])


# Contractions


@payload
def linear_relu(g: Graph) -> Tensor:
    product = g.matmul(g.input("19x53xf32"), g.input("53x37xf32"))
    return g.map(lambda x, b: relu(x + b), product, g.input("37xf32"))


@payload
def linear_gelu_f16(g: Graph) -> Tensor:
    product = g.matmul(g.input("17x83xf16"), g.input("83x35xf16"), to="f32")
    return g.map(lambda x: gelu_of(x).cast("truncf", "f16"), product, to="f16")


@payload
def matmul_i8(g: Graph) -> Tensor:
    def body(x: Scalar) -> Scalar:
        return x.op("shrsi", 11).op("maxsi", -128).op("minsi", 127).cast("trunci", "i8")

    return g.map(body, g.matmul(g.input("13x523xi8"), g.input("523x39xi8"), to="i32"), to="i8")


@payload
def bmm(g: Graph) -> Tensor:
    return g.matmul(g.input("3x11x43xf32"), g.input("3x43x21xf32"))


@payload
def matvec_bf16(g: Graph) -> Tensor:
    return g.matmul(g.input("5x3001xbf16"), g.input("3001xbf16"), to="f32")


# Convolution and pooling


@payload
def conv_relu6(g: Graph) -> Tensor:
    x, weights = g.pad(g.input("1x9x11x5xf32"), [0, 1, 1, 0], 0), g.input("3x3x5x19xf32")
    y = g.window("conv_2d_nhwc_hwcf", x, weights, g.fill([1, 9, 11, 19], "f32", 0), [3, 3, 5], 1)
    return g.map(lambda x: clamp(x, 0, 6), y)


@payload
def depthwise(g: Graph) -> Tensor:
    x, weights = g.input("1x13x15x21xf32"), g.input("3x3x21xf32")
    output = g.fill([1, 6, 7, 21], "f32", 0)
    return g.window("depthwise_conv_2d_nhwc_hwc", x, weights, output, [3, 3], 2)


@payload
def maxpool(g: Graph) -> Tensor:
    x = g.pad(g.input("1x5x17x21xf32"), [0, 0, 1, 1], -math.inf)
    output = g.fill([1, 5, 9, 11], "f32", -math.inf)
    return g.window("pooling_nchw_max", x, g.empty([3, 3], "f32"), output, [3, 3], 2)


# Gathers


@payload
def embedding(g: Graph) -> Tensor:
    tokens, table = g.input("29x1xi64", (0, 310), declared=True), g.input("311x37xf32")

    def body(token: Scalar) -> Scalar:
        return g.extract(table, token.cast("index_cast", "index"), g.index(1))

    return g.map(body, tokens, to="f32", shape=(29, 37))


@payload
def take_clipped(g: Graph) -> Tensor:
    indices, table = g.input("23x47xi32"), g.input("499xf32")

    def body(index: Scalar) -> Scalar:
        return g.extract(table, index.op("maxsi", 0).op("minsi", 498).cast("index_cast", "index"))

    return g.map(body, indices, to="f32", shape=(23, 47))


@payload
def nll_loss(g: Graph) -> Tensor:
    labels, scores = g.input("67xi64", (0, 40), declared=True), g.input("67x41xf32")

    def body(label: Scalar) -> Scalar:
        score = g.extract(scores, g.index(0), label.cast("index_cast", "index"))
        return (score * -1).where(label.cmp("ne", 17), 0)

    return g.reduce("addf", g.map(body, labels, to="f32", shape=(67,)), axes=[0])
