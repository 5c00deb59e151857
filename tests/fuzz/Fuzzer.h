#pragma once

#include "core/Error.h"

#include <cstdint>
#include <cstdlib>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

namespace tiletune {

/// Each fuzzer's body. It may throw InputError; anything else is a finding.
void fuzz(const std::string &input);

inline void require(bool condition) {
  if (!condition)
    std::abort();
}

/// The path of a file in memory that holds `bytes`, until the next call.
inline std::string fileWith(const std::string &bytes) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 &&
          pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return "/proc/self/fd/" + std::to_string(file);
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
