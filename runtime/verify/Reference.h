#pragma once

#include "runtime/verify/ReferenceProgram.h"

namespace tiletune::inline runtime_verify {

enum class Access : std::uint8_t { Read, Write, ReadWrite };

/// What the payload does without its schedule.
struct Reference {
  std::vector<Operand> operands;
  std::vector<Access> access;
  std::vector<Dataset> datasets; ///< Kernels are timed on the first.
  std::size_t screening = 0;     ///< Every kernel runs on this many of them, from the first.
  bool isCheap = false;          ///< Whether every kernel runs on all of them.
  bool hasIndices = false;       ///< Whether data decides which elements are accessed.
  std::vector<std::string> gaps; ///< As in Prepared.
  double traffic = 0;            ///< The bytes read plus the bytes written.
  MinimumWork minimum;
};

/// Chooses test data for the payload, and runs it on `cpu`. Throws InputError if no data can tell a
/// right kernel from a wrong one, and EnvironmentError if the machine has too little memory.
Reference computeReference(const Prepare &request, Device &cpu, const Notify &notify);

} // namespace tiletune::inline runtime_verify
