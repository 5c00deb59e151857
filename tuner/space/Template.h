#pragma once

#include "core/Protocol.h"
#include "tuner/space/Formula.h"

namespace tiletune {

/// MLIR text with `${expression}` in it. Comments are left alone.
class Template {
public:
  /// Throws an InputError that gives the file, line and column.
  Template(Source source, const std::vector<std::string> &names);

  const Source &source() const { return original; }
  Source render(std::span<const Value> values) const;
  /// Moves a place in what `render` gave to the place in the user's own text.
  void relocate(Diagnostic &diagnostic, std::span<const Value> values) const;
  bool uses(std::size_t variable) const;

private:
  struct Hole {
    std::size_t begin;
    std::size_t end;
    Formula formula;
  };

  Source original;
  std::vector<Hole> holes;
};

} // namespace tiletune
