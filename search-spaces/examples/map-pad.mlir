// Spreads a pad over the threads of one block. Each thread makes a masked read of 1 x `width`.
!in = tensor<15x60xf16>
!out = tensor<16x64xf16>
func.func @pad(%in: !in) -> !out {
  %zero = arith.constant 0.0 : f16
  %r = tensor.pad %in low[0, 0] high[1, 4] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f16
  } : !in to !out
  return %r : !out
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    %threads, %piece = transform.structured.gpu.map_copy_to_threads %op
      total_num_threads = ${1024 // width} desired_bit_alignment = ${16 * width} : (!op) -> (!op, !op)

    // Tiling guards the pieces that are all padding. The masked read handles those too.
    %guard = transform.structured.match ops{["scf.if"]} in %root : (!op) -> !op
    transform.scf.take_assumed_branch %guard take_else_branch : (!op) -> ()
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.structured.vectorize %pad vector_sizes [1, ${width}] : !op
    transform.apply_patterns to %threads {
      transform.apply_patterns.vector.lower_masked_transfers
    } : !op
    transform.yield
  }
}
