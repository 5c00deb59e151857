#pragma once

#include "core/Protocol.h"
#include "results/Records.h"

#include <map>

namespace tiletune::inline tuner_export {

/// A winner with its stored code.
struct LibraryKernel {
  TrialReport winner;
  Kernel kernel;
  std::vector<Operand> operands;
  Machine machine;
  std::vector<std::string> cpuFeatures; ///< See Compiled.
  std::vector<int> results;             ///< See Signature.

  PackagedKernel packaged() const;
};

/// A C header and its code, by their file names. The kernels are of one space and one device.
std::map<std::string, std::string> libraryFiles(const std::vector<LibraryKernel> &kernels);

} // namespace tiletune::inline tuner_export
