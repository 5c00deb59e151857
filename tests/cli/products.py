"""Payloads of one product, with a schedule that asks for wgmma."""

from harness import schedule


def product(m, n, k, element, output=None, left="mk", right="nk", batch=None):
    """`left` and `right` give the order of the operands' dimensions."""
    sizes = {"b": batch, "m": m, "n": n, "k": k}
    loops = "bmnk" if batch else "mnk"
    sums = "i32" if element == "i8" else "f32"
    layouts = [left, right, loops[:-1]]
    types = [
        f"tensor<{''.join(f'{sizes[loop]}x' for loop in layout)}{of}>"
        for layout, of in zip(
            [*layouts, loops[:-1]], [element, element, sums, output or sums], strict=True
        )
    ]
    maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(layout)})>" for layout in layouts]
    return f"""func.func @product(%a: {types[0]}, %b: {types[1]}) -> {types[3]} {{
  %zero = arith.constant {0 if element == "i8" else 0.0} : {sums}
  %empty = tensor.empty() : {types[2]}
  %zeros = linalg.fill ins(%zero : {sums}) outs(%empty : {types[2]}) -> {types[2]}
  %sums = linalg.contract indexing_maps = [{", ".join(maps)}]
    ins(%a, %b : {types[0]}, {types[1]}) outs(%zeros : {types[2]}) -> {types[2]}
  %out = tensor.empty() : {types[3]}
  %result = linalg.copy ins(%sums : {types[2]}) outs(%out : {types[3]}) -> {types[3]}
  return %result : {types[3]}
}}"""


def linear_layer(bench, m, n, k, element, **layout):
    """Writes the space, and returns the options that name it. f32 is multiplied as tf32."""
    depth = 128 // {"f32": 4, "f16": 2, "bf16": 2}.get(element, 1)
    body = f"""%group = transform.tiletune.fuse %root : (!op) -> !op
    transform.tiletune.gpu.contract %group {{tile_sizes = [128, 128, {depth}], stages = 2,
      warp_tile_sizes = [16, 32], main_loop = "tma", epilogue = "tma", cluster_size = 2,
      persistent_blocks = 2, tf32 = true}} : !op"""
    keys = {"tolerance": 0.05} if element == "f32" else {}
    return bench.space(product(m, n, k, element, **layout), schedule(body), **keys)
