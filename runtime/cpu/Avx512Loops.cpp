#include "runtime/cpu/PeakLoopBodies.h"

namespace tiletune::inline runtime_cpu {
namespace {

struct Avx512 {
  using Floats [[gnu::vector_size(64)]] = float;
  using Integers [[gnu::vector_size(64)]] = long long;

  static Floats multiplyAdd(Floats sum, Floats term) { return _mm512_fmadd_ps(term, term, sum); }
  static void stream(Integers *to, Integers value) { _mm512_stream_si512(to, value); }
};

} // namespace

const PeakLoops avx512Loops = PeakLoopBodies<Avx512>::loops;

} // namespace tiletune::inline runtime_cpu
