"""What tune-compile makes of a copy."""

import json
import re

import pytest
from harness import DATA, ROOT, needs_ptxas, schedule

MAPPINGS = json.loads((DATA / "copy-mapping.json").read_text())


def compile_text(bench, text, *words, **options):
    return bench.run(bench.write("k.mlir", text), *words, program="tune-compile", **options)


def tensor(shape, element):
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


@pytest.mark.parametrize("row", MAPPINGS)
def test_map_copy_to_threads_gives_the_known_mapping(bench, row):
    whole = tensor(row["shape"], row["element_type"])
    if row["op"] == "tensor.pad":
        source = tensor([row["shape"][0] - 1], row["element_type"])
        body = f"""%zero = arith.constant 0.0 : {row["element_type"]}
  %r = tensor.pad %a low[0] high[1] {{
  ^bb0(%i: index):
    tensor.yield %zero : {row["element_type"]}
  }} : {source} to {whole}"""
    else:
        source = whole
        body = f"%r = linalg.copy ins(%a : {whole}) outs(%b : {whole}) -> {whole}"
    mapping = f"""transform.structured.gpu.map_copy_to_threads %op
      total_num_threads = {row["total_num_threads"]}
      desired_bit_alignment = {row["desired_bit_alignment"]} : (!op) -> (!op, !op)"""
    payload = (
        f"func.func @f(%a: {source}, %b: {whole}) -> {whole} {{\n{body}\nreturn %r : {whole}}}\n"
    )
    text = payload + schedule(mapping, row["op"])
    if "error" in row:
        run = compile_text(bench, text, "--target", "cuda", status=1)
        assert f"rejected: {row['error']}" in run.stderr
        return
    scheduled = compile_text(bench, text, "--emit", "scheduled").stdout
    assert f"in ({', '.join(map(str, row['num_threads']))}) shared_outs" in scheduled
    assert re.search(rf"parallel_insert_slice .*\] {re.escape(str(row['tile']))} \[1", scheduled)


def copy3d(schedule_name, **values):
    """The shipped payload and schedule, with `values` in them."""
    values = {"D0": 8, "D1": 64, "D2": 512, "T": "f16", "tile_2": 256, **values}
    values |= {"streams": 1, "prefetch_bytes": 0, "streaming": False}
    folder = ROOT / "search-spaces" / "copy3d"
    text = (folder / "payload.mlir").read_text() + (folder / schedule_name).read_text()
    names = {**values, "bitwidth": lambda element: int(element[1:])}
    return re.sub(r"\$\{(.*?)\}", lambda hole: str(eval(hole[1], names)), text)


@pytest.mark.parametrize("bits", [16, 32, 64, 128])
@pytest.mark.parametrize("rows", [8, 32])
def test_the_alignment_is_the_width_of_every_access_in_the_ptx(bench, bits, rows):
    text = copy3d("cuda.mlir", total_num_threads=256, desired_bit_alignment=bits, tile_1=rows)
    ptx = compile_text(bench, text, "--target", "cuda", "--arch", "sm_90", "--emit", "asm").stdout
    accesses = re.findall(r"\b(ld|st)\.global(?:\.nc)?(?:\.v(\d))?\.[buf](\d+)", ptx)
    widths = {(kind, int(lanes or 1) * int(size)) for kind, lanes, size in accesses}
    assert widths == {("ld", bits), ("st", bits)}


@pytest.mark.parametrize(
    ("bits", "register"), [(32, "%e"), (128, "%xmm"), (256, "%ymm"), (512, "%zmm")]
)
def test_the_alignment_is_the_vector_width_on_the_cpu(bench, bits, register):
    text = copy3d("cpu.mlir", T="i32", total_num_threads=4, desired_bit_alignment=bits, tile_1=2)
    assembly = compile_text(bench, text, "--arch", "x86-64-v4", "--emit", "asm").stdout
    chunk = assembly[assembly.index("tiletune_chunk_0.range:") :].split(".Lfunc_end")[0]
    assert set(re.findall(r"%[xyz]mm", chunk)) == ({register} if bits > 32 else set())
    assert re.search(rf"mov\w*\s+{register}\w+, .*\(", chunk)


@needs_ptxas
@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
def test_a_cubin_comes_with_its_launch(bench, arch):
    text = copy3d("cuda.mlir", total_num_threads=128, desired_bit_alignment=128, tile_1=4)
    described = compile_text(bench, text, "--target", "cuda", "--arch", arch).stdout
    assert re.search(
        r"grid 256x1x1, block 128x1x1, operands (0 1|1 0), [1-9]\d* registers", described
    )


def test_without_ptxas_cuda_is_status_3_with_advice(bench):
    bench.env["TUNE_PTXAS"] = "/nowhere/ptxas"
    text = copy3d("cuda.mlir", total_num_threads=128, desired_bit_alignment=128, tile_1=4)
    assert (
        "install the CUDA Toolkit" in compile_text(bench, text, "--target", "cuda", status=3).stderr
    )
