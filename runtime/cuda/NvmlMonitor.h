#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace tiletune::inline runtime_cuda {

/// Asks NVML what disturbs the times on one GPU. NVML is optional: where it does not load or does
/// not answer a question, nothing is reported.
class NvmlMonitor {
public:
  explicit NvmlMonitor(const std::array<std::uint8_t, 16> &uuid);

  /// A sentence for each disturbance that there is now.
  std::vector<std::string> disturbances() const;

private:
  /// Calls a function of NVML, and returns its status.
  template <typename... Arguments>
  int call(const char *name, Arguments... arguments) const;
  unsigned countProcesses(const char *query) const;

  void *library;
  void *device = nullptr;
};

} // namespace tiletune::inline runtime_cuda
