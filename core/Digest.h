#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace tiletune::inline core {

/// A 128-bit hash of `parts`, in hexadecimal. The boundaries between the parts count.
std::string digest(std::initializer_list<std::string_view> parts);

} // namespace tiletune::inline core
