#pragma once

#include "core/Signature.h"

#include <span>

namespace tiletune::inline core {

/// Copies the row-major `elements` of an array with the shape of `view` to their places in
/// `buffer`.
void scatter(std::string_view elements, ElementType type, const StridedView &view,
             std::string &buffer);

/// The `contents` of `operand`, but with those of `other` in the gaps of its view, if it has one.
std::string withGapsFrom(std::span<const std::byte> other, const Operand &operand,
                         const std::string &contents);

} // namespace tiletune::inline core
