// Reverses 64 numbers. With a fault it does so through shared memory, and either reads one element
// past the input or lacks the barrier. A sanitizer that sees the kernels must report those.
!t = memref<64xf32>
!shared = memref<64xf32, #gpu.address_space<workgroup>>
#mirror = affine_map<(i) -> (63 - i)>
func.func @reverse(%in: !t, %out: !t) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %shift = arith.constant ${1 if fault == 'overrun' else 0} : index
  ${'' if fault == 'none' else '//'} scf.forall (%i) in (64) {
  ${'//' if fault == 'none' else ''} gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%i, %j, %k) in (%bx = %c64, %by = %c1, %bz = %c1) {
    %from = affine.apply #mirror(%i)
    %at = arith.addi %from, %shift : index
    %value = memref.load %in[%at] : !t
    ${'' if fault == 'none' else '//'} memref.store %value, %out[%i] : !t
    ${'//' if fault == 'none' else ''} %row = memref.alloc() : !shared
    ${'//' if fault == 'none' else ''} memref.store %value, %row[%from] : !shared
    ${'' if fault == 'overrun' else '//'} gpu.barrier
    ${'//' if fault == 'none' else ''} %other = memref.load %row[%i] : !shared
    ${'//' if fault == 'none' else ''} memref.store %other, %out[%from] : !t
    ${'//' if fault == 'none' else ''} gpu.terminator
  }
  return
}
