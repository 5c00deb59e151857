#pragma once

#include "core/io/JsonField.h"

#include <nlohmann/json.hpp>

#include <functional>

namespace tiletune::inline tuner_formats {

/// A JSON object with a long "cache" or "results", whose entries are parsed one at a time. It may
/// hold Python's NaN and Infinity, which read as null, and its "cache" may be left open.
class ResultsJson {
public:
  /// Throws InputError.
  ResultsJson(std::string given, std::string name);

  /// All but the entries.
  const Json &header() const { return rest; }
  JsonField root() const { return {rest, file}; }
  bool wasLeftOpen() const { return leftOpen; }
  /// Visits the entries of "cache" or of "results".
  void forEachEntry(const std::string &key,
                    const std::function<void(const JsonField &)> &visit) const;

private:
  std::string text;
  std::string file;
  bool leftOpen = false;
  Json rest;
};

} // namespace tiletune::inline tuner_formats
