#pragma once

// The pieces of JSON that the page's script reads.

#include "core/Json.h"
#include "core/Statistics.h"

#include <nlohmann/json.hpp>

#include <optional>

namespace tiletune::inline report {

/// JSON without a '<', so that no text in it can end the script element that holds it.
std::string dumpForPage(const Json &json);

/// `value` to so many significant digits; null for 0, which stands for "not known".
Json rounded(double value, int digits = 7);
/// [median, low, high] in microseconds, or null.
Json timeToJson(const std::optional<Estimate> &time);
/// [[name, text]...]. JavaScript would round large integers, and reorder some keys of an object.
Json pairsToJson(const Bindings &bindings);

/// The bytes that a part of the page may still take.
class ByteBudget {
public:
  explicit ByteBudget(std::size_t bytes) : bytes(bytes) {}

  /// Subtracts the size of `json`. False, and no change, if it does not fit.
  bool take(const Json &json);
  std::size_t left() const { return bytes; }

private:
  std::size_t bytes;
};

} // namespace tiletune::inline report
