#include "runtime/cpu/PeakLoopBodies.h"

namespace tiletune::inline runtime_cpu {
namespace {

struct Avx2 {
  using Floats [[gnu::vector_size(32)]] = float;
  using Integers [[gnu::vector_size(32)]] = long long;

  static Floats multiplyAdd(Floats sum, Floats term) { return _mm256_fmadd_ps(term, term, sum); }
  static void stream(Integers *to, Integers value) { _mm256_stream_si256(to, value); }
};

} // namespace

const PeakLoops avx2Loops = PeakLoopBodies<Avx2>::loops;

} // namespace tiletune::inline runtime_cpu
