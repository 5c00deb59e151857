"""Hand-written GPU kernels as candidates. A payload's default configuration is the reference, so
the default is plain code and every other value of `variant` is the kernel."""


def hand_written(bench, arguments, plain, body, variants, blocks=1, threads=32):
    """Writes the space, and returns the options that check it."""

    def unless(condition):
        return f"${{'//' if {condition} else ''}}"

    kernel = f"""%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%blocks = arith.constant {blocks} : index
%threads = arith.constant {threads} : index
gpu.launch blocks(%block, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
           threads(%thread, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {{
{body}
gpu.terminator
}}"""
    lines = [unless("variant != 'plain'") + line for line in plain.splitlines()]
    lines += [unless("variant == 'plain'") + line for line in kernel.splitlines()]
    payload = "\n".join([f"func.func @f({arguments}) {{", *lines, "return }"])
    space = bench.space(
        payload, None, parameters={"variant": ["plain", *variants]}, default={"variant": "plain"}
    )
    return ["check", *space, "--target", "cuda", "--budget", 99]


def only(variant, line):
    """`line` in that variant alone."""
    return f"${{'' if variant == '{variant}' else '//'}}{line}"


def except_in(variant, line):
    return f"${{'//' if variant == '{variant}' else ''}}{line}"


# Adds 1 to each element. The first configuration is right, and is the reference.
FAULTY = """func.func private @abort()
func.func @add(%in: memref<64xf32>, %out: memref<64xf32>) {
  %one = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %turns = arith.constant ${2**50 if fault == 'hang' else 1} : index
  %stride = arith.constant ${2**44 if fault == 'stray' else 1} : index
  ${'func.call @abort() : () -> ()' if fault == 'abort' else ''}
  ${'vector.print %one : f32' if fault == 'unlinked' else ''}
  affine.for %i = 0 to 64 {
    %x = memref.load %in[%i] : memref<64xf32>
    %sum = scf.for %turn = %c0 to %turns step %c1 iter_args(%y = %x) -> f32 {
      %next = arith.addf %y, %one : f32
      scf.yield %next : f32
    }
    %at = arith.muli %i, %stride : index
    memref.store %sum, %out[%at] : memref<64xf32>
  }
  return
}
"""


def faulty(bench, *faults):
    space = bench.space(FAULTY, None, parameters={"fault": ["none", *faults]})
    return [*space, "--strategy", "exhaustive"]
