#pragma once

// The shipped spaces' problems as their peers need to know them, written without MLIR.

#include "core/Kernel.h"
#include "core/Signature.h"
#include "results/Queries.h"
#include "runtime/device/Device.h"

#include <functional>

namespace tiletune {

/// A stored winner with its problem.
struct Workload {
  std::string space;
  std::string label;
  Bindings problem;
  Kernel kernel;
  Micros storedTime{};
  double bytes = 0;              ///< Read and written.
  std::vector<Operand> operands; ///< The last is the output.
  /// Seeded random numbers: each operand's contents before a run.
  std::vector<std::vector<std::byte>> data;

  std::int64_t size(std::string_view name) const { return lookup(problem, name)->integer(); }
  bool multiplies() const { return space == "matmul" || space == "conv2d"; }
  /// Throws if a sample of the elements of `output`, which `who` computed, is not right.
  void check(Bytes output, const std::string &who) const;
  /// Throws unless the two outputs agree in every element.
  void compare(Bytes ours, Bytes theirs, const std::string &who) const;
};

/// The winners in $TUNE_DB, else tune.db, of the spaces that have a peer. Throws if there are none.
std::vector<Workload> loadWorkloads(const Filter &filter);

} // namespace tiletune
