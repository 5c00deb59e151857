#pragma once

#include "core/Error.h"

#include <cstdint>
#include <cstdlib>
#include <string>

namespace tiletune {

/// Each fuzzer's body. It may throw InputError; anything else is a finding.
void fuzz(const std::string &input);

inline void require(bool condition) {
  if (!condition)
    std::abort();
}

} // namespace tiletune

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer's entry.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  try {
    tiletune::fuzz({data, data + size});
  } catch (const tiletune::InputError &error) {
    tiletune::require(*error.what() != '\0');
  }
  return 0;
}
