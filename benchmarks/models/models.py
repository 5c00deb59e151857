"""Times whole models beside PyTorch and ONNX Runtime. docs/benchmarks.md describes the method."""

import argparse
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnxruntime
import skimage.data
import tiletune
import torch
import transformers

MODELS = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "bert": "google-bert/bert-base-uncased",
    "distilgpt2": "distilbert/distilgpt2",
    "resnet": "microsoft/resnet-50",
}
PEERS = ["inductor", "eager", "ONNX Runtime"]
MANUAL = Path(__file__).parents[2] / "docs" / "measuring.md"


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, given: Any) -> Any:
        return self.model(given)[0]


def load(name: str) -> Any:
    if name == "resnet":
        model = transformers.AutoModelForImageClassification.from_pretrained(MODELS[name])
    elif name == "distilgpt2":
        model = transformers.AutoModelForCausalLM.from_pretrained(MODELS[name], use_cache=False)
    else:
        model = transformers.AutoModel.from_pretrained(MODELS[name], add_pooling_layer=False)
    return FirstOutput(model).eval()


def input_of(name: str, batch: int, length: int) -> Any:
    """Photographs from scikit-image, or a page of the manual."""
    if name == "resnet":
        photographs = [skimage.data.chelsea(), skimage.data.coffee()][:batch]
        resized = [
            torch.nn.functional.interpolate(
                torch.tensor(one).permute(2, 0, 1)[None] / 255, (224, 224), mode="area"
            )
            for one in photographs
        ]
        return ((torch.cat(resized) - 0.45) / 0.225).contiguous()
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODELS[name])
    tokens = tokenizer(
        MANUAL.read_text(), truncation=True, max_length=batch * length, return_tensors="pt"
    )
    return tokens.input_ids.view(batch, length)


def with_onnx_runtime(model: Any, given: Any, file: Path, threads: int) -> Callable[[], Any]:
    if not file.exists():
        torch.onnx.export(model, (given,), file, input_names=["given"], verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(file, options)
    return lambda: torch.from_numpy(session.run(None, {"given": given.numpy()})[0])


def require_agreement(label: str, result: Any, expected: Any) -> None:
    error = (result - expected).abs().max() / expected.abs().max()
    if not error < 1e-4:
        raise SystemExit(f"{label} differs from eager PyTorch by {error:.1e} of the largest result")


def median_times(calls: dict[str, Callable[[], Any]]) -> dict[str, float]:
    samples: dict[str, list[float]] = {label: [] for label in calls}
    for _ in range(9):
        for label in random.sample(list(calls), len(calls)):
            calls[label]()
            for _ in range(2):
                start = time.perf_counter()
                calls[label]()
                samples[label].append(time.perf_counter() - start)
    return {label: statistics.median(times) for label, times in samples.items()}


def measure(name: str, options: argparse.Namespace) -> list[str]:
    model, given = load(name), input_of(name, 1, 128)
    settings = {"budget": options.budget, "db": options.output / "tune.db"}
    ours = torch.compile(model, backend="tiletune", options=settings, dynamic=False)
    inductor = torch.compile(
        load(name), options={"freezing": True, "max_autotune": True}, dynamic=False
    )
    calls: dict[str, Callable[[], Any]] = {
        "tiletune": lambda: ours(given),
        "inductor": lambda: inductor(given),
        "eager": lambda: model(given),
    }
    calls["ONNX Runtime"] = with_onnx_runtime(
        model, given, options.output / f"{name}.onnx", options.threads
    )
    first = {}
    for label, call in calls.items():
        start = time.perf_counter()
        result = call()
        first[label] = time.perf_counter() - start
        require_agreement(f"{name}: {label}", result, model(given))
    times = median_times(calls)
    parts = tiletune.explain(ours)
    print(*parts, sep="\n", file=sys.stderr)
    in_kernels = sum(part.time_us for part in parts if part.backend == "tiletune")
    if options.second_shape:
        other = input_of(name, 2, 37)
        require_agreement(f"{name} at a second shape", ours(other), model(other))
    return [
        MODELS[name],
        f"{1e3 * times['tiletune']:.1f}",
        *(f"{times[peer] / times['tiletune']:.2f}" for peer in PEERS),
        f"{in_kernels / sum(part.time_us or 0 for part in parts):.0%}",
        f"{first['tiletune']:.1f}",
        f"{first['inductor']:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="MODEL", help=f"of {', '.join(MODELS)} (default: all)")
    add("--threads", type=int, default=1, help="of every contender")
    add("--budget", default="auto", help="for each model")
    add("--output", type=Path, required=True, help="for the database; a second run reuses it")
    add("--second-shape", action="store_true", help="also check another batch size and length")
    options = parser.parse_args()
    if unknown := set(options.names) - MODELS.keys():
        parser.error(f"there is no model {min(unknown)}")
    options.output.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(options.threads)
    torch.set_grad_enabled(False)
    headings = ["Model", "tiletune, ms", *PEERS, "In kernels", "First call, s", "inductor's, s"]
    print("| " + " | ".join(headings) + " |\n|---|" + 7 * "--:|")
    for name in options.names or MODELS:
        torch.compiler.reset()
        print("| " + " | ".join(measure(name, options)) + " |", flush=True)


if __name__ == "__main__":
    main()
