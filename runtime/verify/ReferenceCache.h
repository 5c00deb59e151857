#pragma once

#include "core/Kernel.h"

#include <functional>
#include <span>

namespace tiletune::inline runtime_verify {

/// Does what `run` does to `buffers`: by calling it, or from a file if `kernel` has been slow on
/// the same contents and `constants` before. The files are in $TUNE_CACHE_DIR, else in the user's
/// cache folder, and the least recently used are deleted beyond 1 GiB. A cache that cannot be used
/// is ignored.
void runCached(const Kernel &kernel, const std::vector<std::span<const std::byte>> &constants,
               const std::vector<std::span<std::byte>> &buffers, const std::function<void()> &run);

} // namespace tiletune::inline runtime_verify
