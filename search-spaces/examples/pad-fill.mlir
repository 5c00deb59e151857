// Pads an op that has a scalar operand. The scalar gets a padding value too.
!t = tensor<100x70xf32>
func.func @fill(%value: f32, %out: !t) -> !t {
  %r = linalg.fill ins(%value : f32) outs(%out : !t) -> !t
  return %r : !t
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %padded, %pads = transform.structured.pad_tiling_interface %op
      to padding_sizes [0, ${multiple}] pad_to_multiple_of
      {padding_values = [0.0 : f32, 0.0 : f32]} : (!op) -> (!op, !op)
    transform.yield
  }
}
