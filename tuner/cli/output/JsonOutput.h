#pragma once

#include "core/Json.h"

#include <nlohmann/json.hpp>

#include <cstdio>

namespace tiletune::inline tuner_cli {

inline void printJson(const Json &json) { std::puts(dumpJson(json, 2).c_str()); }

/// A count as an integer, unless it is beyond the integers that JSON's readers agree on.
inline Json countToJson(double count) {
  return count < 0x1p63 ? Json(static_cast<std::int64_t>(count)) : Json(count);
}

/// Prints an array an item at a time, so that a long one takes no memory.
class JsonArrayPrinter {
public:
  void add(const Json &item) {
    std::fputs(isEmpty ? "[\n  " : ",\n  ", stdout);
    std::fputs(dumpJson(item).c_str(), stdout);
    isEmpty = false;
  }

  void close() const { std::puts(isEmpty ? "[]" : "\n]"); }

private:
  bool isEmpty = true;
};

} // namespace tiletune::inline tuner_cli
