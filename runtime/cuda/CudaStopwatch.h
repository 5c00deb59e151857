#pragma once

namespace tiletune::inline runtime_cuda {

/// The kernels that CudaTimer launches: to block the stream, to read the SM clock, to flush L2 and
/// to do nothing. The driver compiles this PTX, so the runner needs no ptxas.
extern const char *const timerPtx;

} // namespace tiletune::inline runtime_cuda
