#include "results/Metrics.h"

#include <nlohmann/json.hpp>

namespace tiletune::inline results {

std::string dumpMetrics(const CodeMetrics &metrics) {
  return metrics.empty() ? "" : nlohmann::json(metrics).dump();
}

CodeMetrics parseMetrics(const std::string &text) {
  return text.empty() ? CodeMetrics() : nlohmann::json::parse(text).get<CodeMetrics>();
}

} // namespace tiletune::inline results
