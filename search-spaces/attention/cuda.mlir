!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    // A single query or key makes no attention kernel. Its groups get their ops' defaults.
    %groups = transform.tiletune.fuse %root : (!op) -> !op
    %group = transform.structured.match ops{["func.func"]}
      attributes {tiletune.group = "attention"} in %root : (!op) -> !op
    transform.tiletune.gpu.attention %group {
      queries = ${queries},
      keys = ${keys},
      main_loop = "${'tma' if tma else 'plain'}",
      stages = ${stages}
    } : !op
    transform.yield
  }
}
