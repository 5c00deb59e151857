#pragma once

#include "core/Kernel.h"
#include "core/Signature.h"
#include "runtime/device/CubinRequirements.h"

#include <functional>
#include <span>

namespace tiletune::inline runtime_cuda {

/// Queues a kernel on a stream of the caller. `pointers` has each operand's device address, or the
/// address of its value if it is a scalar, and then the workspace. It needs no current context and
/// leaves the thread's as it was. Several threads may call it at once. Throws EnvironmentError.
using CudaLauncher = std::function<void(std::span<void *const> pointers, void *stream)>;

/// Creates no context. Throws EnvironmentError unless the driver and a visible GPU meet
/// `requirements`.
CudaLauncher makeCudaLauncher(const Kernel &kernel, const std::vector<Operand> &operands,
                              const CubinRequirements &requirements);

} // namespace tiletune::inline runtime_cuda
