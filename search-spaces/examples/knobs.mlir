// Open knobs and alternatives are the parameters; the space file names only this file.
!t = tensor<256x256xf32>
func.func @add(%a: !t, %b: !t, %out: !t) -> !t {
  %r = linalg.add ins(%a, %b : !t, !t) outs(%out : !t) -> !t
  return %r : !t
}

!op = !transform.any_op
!size = !transform.param<i64>
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.add"]} in %root : (!op) -> !op
    %width = transform.tune.knob<"width"> options = [4, 8, 16] -> !size
    %tile, %loops:2 = transform.structured.tile_using_for %op tile_sizes [1, %width]
      : (!op, !size) -> (!op, !op, !op)
    transform.tune.alternatives<"body"> {
      transform.structured.vectorize %tile : !op
      transform.yield
    }, {
      transform.yield
    }
    transform.yield
  }
}
