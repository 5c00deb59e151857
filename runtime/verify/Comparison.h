#pragma once

#include "core/Signature.h"
#include "runtime/device/Device.h"

namespace tiletune::inline runtime_verify {

/// Says how `got` differs from `want`, or nothing if it passes. Without a tolerance every bit
/// counts. With one, elements compare by value and a NaN matches a NaN.
/// `before` is what the buffer held when the kernel started.
std::optional<std::string> findMismatch(const Operand &operand, Bytes got, Bytes want, Bytes before,
                                        std::optional<Tolerance> tolerance);

/// Whether findMismatch would find nothing.
bool matches(ElementType type, Bytes got, Bytes want, std::optional<Tolerance> tolerance);

} // namespace tiletune::inline runtime_verify
