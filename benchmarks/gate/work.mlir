// The same product, FIRST + SECOND times over. The two loops let the code differ while the work does
// not. run.sh sets the counts.
!matrix = memref<128x128xf32>

func.func @work(%a: !matrix, %b: !matrix, %c: !matrix) {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = arith.constant FIRST : index
  %second = arith.constant SECOND : index
  scf.for %i = %c0 to %first step %c1 {
    linalg.fill ins(%zero : f32) outs(%c : !matrix)
    linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
  }
  scf.for %i = %c0 to %second step %c1 {
    linalg.fill ins(%zero : f32) outs(%c : !matrix)
    linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.tiletune.cpu.contract %matmul {tile_sizes = [0, 64, 0], pack_sizes = [4, 0]} : !op
    transform.yield
  }
}
