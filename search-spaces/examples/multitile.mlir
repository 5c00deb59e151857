// Splits 103 rows into two parts that two tile sizes near the target divide exactly.
!a = tensor<103x64xf32>
!b = tensor<64x64xf32>
!c = tensor<103x64xf32>
func.func @matmul(%a: !a, %b: !b, %c: !c) -> !c {
  %r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  return %r : !c
}

!op = !transform.any_op
!size = !transform.param<i64>
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %low, %high, %point = transform.structured.multitile_sizes %op
      {dimension = 0, target_size = ${target}} : (!op) -> !size
    %parts = transform.structured.split %op after %point {dimension = 0} : !op, !size
    %first, %second = transform.split_handle %parts : (!op) -> (!op, !op)
    %a, %a_loop = transform.structured.tile_using_for %first tile_sizes [%low]
      : (!op, !size) -> (!op, !op)
    %b, %b_loop = transform.structured.tile_using_for %second tile_sizes [%high]
      : (!op, !size) -> (!op, !op)
    transform.yield
  }
}
