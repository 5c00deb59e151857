#include "runtime/cuda/CudaStopwatch.h"

namespace tiletune::inline runtime_cuda {

const char *const timerPtx = R"(
.version 6.0
.target sm_50
.address_size 64

// Spins until the host sets `released`. After two seconds it sets `timedOut` and ends.
.visible .entry tiletune_hold(.param .u64 mailbox) {
  .reg .pred %done;
  .reg .u32 %word;
  .reg .u64 %box, %end, %now;
  ld.param.u64 %box, [mailbox];
  mov.u64 %end, %globaltimer;
  add.u64 %end, %end, 2000000000;
spin:
  ld.volatile.global.u32 %word, [%box];
  setp.ne.u32 %done, %word, 0;
  @%done ret;
  mov.u64 %now, %globaltimer;
  setp.ge.u64 %done, %now, %end;
  @!%done bra spin;
  mov.u32 %word, 1;
  st.volatile.global.u32 [%box+4], %word;
  ret;
}

// Counts the cycles in about 20 microseconds. The timer may be coarse, so both ends are its ticks.
.visible .entry tiletune_probe(.param .u64 mailbox) {
  .reg .pred %again;
  .reg .u64 %box, %first, %now, %before, %cycles;
  ld.param.u64 %box, [mailbox];
  mov.u64 %now, %globaltimer;
tick:
  mov.u64 %first, %globaltimer;
  setp.eq.u64 %again, %first, %now;
  @%again bra tick;
  mov.u64 %before, %clock64;
count:
  mov.u64 %now, %globaltimer;
  sub.u64 %now, %now, %first;
  setp.lt.u64 %again, %now, 20000;
  @%again bra count;
  mov.u64 %cycles, %clock64;
  sub.u64 %cycles, %cycles, %before;
  st.volatile.global.u64 [%box+8], %cycles;
  st.volatile.global.u64 [%box+16], %now;
  ret;
}

// Each thread reads 16 bytes of a buffer of zeros. The store never happens, but keeps the load.
.visible .entry tiletune_flush(.param .u64 buffer) {
  .reg .pred %dirty;
  .reg .u32 %block, %size, %thread, %index;
  .reg .u64 %start, %at, %low, %high;
  ld.param.u64 %start, [buffer];
  mov.u32 %block, %ctaid.x;
  mov.u32 %size, %ntid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %index, %block, %size, %thread;
  mad.wide.u32 %at, %index, 16, %start;
  ld.global.cg.v2.u64 {%low, %high}, [%at];
  or.b64 %low, %low, %high;
  setp.ne.u64 %dirty, %low, 0;
  @%dirty st.global.u64 [%at], %low;
  ret;
}

.visible .entry tiletune_nothing(.param .u64 mailbox) {
  ret;
}
)";

} // namespace tiletune::inline runtime_cuda
