// Pads through the tiling interface. A size of 0 leaves a dimension alone.
!a = tensor<100x50xf32>
!b = tensor<50x70xf32>
!c = tensor<100x70xf32>
func.func @matmul(%a: !a, %b: !b, %c: !c) -> !c {
  %r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  return %r : !c
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %padded, %pads = transform.structured.pad_tiling_interface %op
      to padding_sizes [${rows}, 0, ${depth}] pad_to_multiple_of
      {padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32]} : (!op) -> (!op, !op)
    transform.yield
  }
}
