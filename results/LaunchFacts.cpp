#include "results/LaunchFacts.h"

#include "core/Json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace tiletune::inline results {
namespace {

Json ratio(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? Json() : Json(static_cast<double>(part) / static_cast<double>(whole));
}

std::string joined(const Json &numbers, const char *separator) {
  return fmt::format("{}", fmt::join(numbers.get<std::vector<std::int64_t>>(), separator));
}

std::string describeTraffic(const Json &launch, const std::string &kind) {
  const Json &bits = launch.at(kind + "_bits");
  if (bits.empty())
    return "";
  std::string text = fmt::format("; {}-bit {}s", joined(bits, "/"), kind);
  if (const Json sectors = launch.value(kind + "_sectors_per_request", Json()); sectors.is_number())
    text += fmt::format(", {:.1f} sectors/request, {:.0f}% used", sectors.get<double>(),
                        100 * launch.at(kind + "_sector_use").get<double>());
  return text;
}

} // namespace

std::string dumpLaunchFacts(const Kernel &kernel, const std::vector<AccessCounts> &counts) {
  Json launches = Json::array();
  for (const Launch &launch : kernel.launches) {
    Json facts = {{"grid", launch.grid},
                  {"block", launch.block},
                  {"registers", launch.registers},
                  {"spill_bytes", launch.spillBytes},
                  {"shared_bytes", launch.staticSharedBytes + launch.dynamicSharedBytes},
                  {"load_bits", launch.loadBits},
                  {"store_bits", launch.storeBits},
                  {"cluster_size", launch.clusterSize},
                  {"tensor_maps", launch.tensorMaps.size()}};
    if (launches.size() < counts.size()) {
      const AccessCounts &counted = counts[launches.size()];
      facts["active_threads"] = counted.activeThreads;
      for (const auto &[kind, traffic] :
           {std::pair("load", counted.loads), {"store", counted.stores}}) {
        facts[fmt::format("{}_sectors_per_request", kind)] =
            ratio(traffic.sectors, traffic.requests);
        facts[fmt::format("{}_sector_use", kind)] = ratio(traffic.bytes, 32 * traffic.sectors);
      }
      facts["bank_conflicts_per_request"] = ratio(counted.bankConflicts, counted.sharedRequests);
    }
    launches.push_back(std::move(facts));
  }
  return launches.empty() ? "" : dumpJson(launches);
}

std::vector<std::string> describeLaunchFacts(const std::string &facts) {
  std::vector<std::string> lines;
  for (const Json &launch : facts.empty() ? Json::array() : Json::parse(facts)) {
    std::string line = fmt::format("grid {}, block {}", joined(launch.at("grid"), "x"),
                                   joined(launch.at("block"), "x"));
    if (launch.contains("active_threads"))
      line += fmt::format(" ({} active)", launch.at("active_threads").dump());
    if (const int blocks = launch.value("cluster_size", 1); blocks > 1)
      line += fmt::format(", clusters of {}", blocks);
    if (const int maps = launch.value("tensor_maps", 0); maps > 0)
      line += fmt::format(", {} tensor maps", maps);
    line +=
        fmt::format("; {} registers, {} B spilled, {} B shared{}{}", launch.at("registers").dump(),
                    launch.at("spill_bytes").dump(), launch.at("shared_bytes").dump(),
                    describeTraffic(launch, "load"), describeTraffic(launch, "store"));
    if (const Json conflicts = launch.value("bank_conflicts_per_request", Json());
        conflicts.is_number())
      line += fmt::format("; {:.2f} bank conflicts/request", conflicts.get<double>());
    lines.push_back(std::move(line));
  }
  return lines;
}

} // namespace tiletune::inline results
