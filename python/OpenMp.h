#pragma once

// Runs the loops of kernels on PyTorch's threads. With a pool each, the threads of one would still
// be spinning while the other works.

#include "tuner/Tuner.h"

namespace tiletune::inline python {

/// Takes the OpenMP runtime that a loaded library uses. Returns false if it uses none.
bool findOpenMp(const std::string &library);

/// For this thread's next kernel. Null if `threads` is 0, or no runtime was found.
ParallelFor onOpenMpThreads(int threads);

} // namespace tiletune::inline python
