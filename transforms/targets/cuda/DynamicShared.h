#pragma once

#include <cstdint>

namespace llvm {
class Function;
} // namespace llvm

namespace tiletune::inline transforms_targets_cuda {

/// A kernel may declare only 48 KiB of shared memory, though a launch can give it more. If the
/// buffers of `kernel` exceed that, moves them into what the launch gives, and returns its size;
/// else returns 0.
std::int64_t moveToDynamicShared(llvm::Function &kernel);

} // namespace tiletune::inline transforms_targets_cuda
