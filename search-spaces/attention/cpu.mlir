!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    // A single query or key makes no attention kernel. Its groups get their ops' defaults.
    %groups = transform.tiletune.fuse %root : (!op) -> !op
    %group = transform.structured.match ops{["func.func"]}
      attributes {tiletune.group = "attention"} in %root : (!op) -> !op
    transform.tiletune.cpu.attention %group {
      vectors = ${vectors},
      keys = ${keys}
    } : !op
    transform.yield
  }
}
