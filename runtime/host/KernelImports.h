#pragma once

// The functions that a CPU kernel calls, apart from the C library's. A kernel gets the same ones
// when it is measured and when it runs in a caller's process.

#include "core/Kernel.h"
#include "runtime/host/ThreadPool.h"

#include <functional>
#include <map>
#include <string>

namespace tiletune::inline runtime_host {

/// Functions by their symbols.
using Imports = std::map<std::string, void *>;

/// `parallelForSymbol`, `phaseSymbol`, and the conversions and powers that LLVM expects of a
/// compiler's runtime.
Imports kernelImports();

/// Chooses the pool for the parallel loops of the kernels that this thread calls from now on. With
/// null, the thread runs them alone.
void setKernelThreadPool(ThreadPool *pool);

/// Unless it is null, `replacement` runs those loops in place of the pool.
void setKernelParallelFor(void (*replacement)(std::int64_t, ThreadPool::Body, void *));

/// Calls `run` with the kernels of this thread in `phase`.
void runInPhase(Phase phase, const std::function<void()> &run);

/// Whether the code in an object file has phases. If not, it always does all its work.
bool hasPhases(std::string_view object);

} // namespace tiletune::inline runtime_host
