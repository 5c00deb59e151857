#pragma once

#include "tuner/space/Choices.h"
#include "tuner/space/Formula.h"

#include <functional>

namespace tiletune::inline tuner_space {

/// MLIR text with `${expression}` and open choices in it. Comments are left alone.
class Template {
public:
  /// Throws an InputError that gives the file, line and column.
  Template(Source source, const std::vector<std::string> &names, const Bindings &constants = {});

  const Source &source() const { return original; }
  Source render(std::span<const Value> values) const;
  /// Moves a place in what `render` gave to the place in the user's own text.
  void relocate(Diagnostic &diagnostic, std::span<const Value> values) const;
  bool uses(std::size_t variable) const;
  /// What goes into the holes that use a variable from `first` on and lie outside any schedule.
  std::string payloadFillings(std::size_t first, std::span<const Value> values) const;

private:
  struct Hole {
    std::size_t begin;
    std::size_t end;
    std::vector<std::size_t> variables;
    std::function<std::string(std::span<const Value>)> fill;
    bool inSchedule = true;
  };

  Source original;
  std::vector<Hole> holes;
};

} // namespace tiletune::inline tuner_space
