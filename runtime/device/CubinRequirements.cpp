#include "runtime/device/CubinRequirements.h"

#include <regex>

namespace tiletune::inline runtime_device {

std::optional<CubinRequirements> cubinRequirements(const std::string &arch,
                                                   const std::string &toolchain) {
  std::smatch match;
  if (!std::regex_match(arch, match, std::regex(R"(sm_(\d{1,3})(\d)([af]?))")))
    return std::nullopt;
  CubinRequirements needs{std::stoi(match[1]), std::stoi(match[2]), match[3] == "a"};
  if (std::regex_search(toolchain, match, std::regex(R"(ptxas ((\d{1,3})[\d.]*))"))) {
    needs.ptxas = match[1];
    needs.driverVersion = 1000 * std::stoi(match[2]);
  }
  return needs;
}

} // namespace tiletune::inline runtime_device
