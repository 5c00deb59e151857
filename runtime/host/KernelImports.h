#pragma once

// The functions that a CPU kernel calls, apart from the C library's. A kernel gets the same ones
// when it is measured and when it runs in a caller's process.

#include "runtime/host/ThreadPool.h"

#include <map>
#include <string>

namespace tiletune::inline runtime_host {

/// Functions by their symbols.
using Imports = std::map<std::string, void *>;

/// `parallelForSymbol`, and the conversions and powers that LLVM expects of a compiler's runtime.
Imports kernelImports();

/// Chooses the pool for the parallel loops of the kernels that this thread calls from now on. With
/// null, the thread runs them alone.
void setKernelThreadPool(ThreadPool *pool);

} // namespace tiletune::inline runtime_host
