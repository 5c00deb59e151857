#pragma once

// What an exported kernel needs of the machine that runs it.

#include "tuner/export/Library.h"

namespace tiletune::inline tuner_export {

/// For the header's comment.
std::string describeRequirements(const LibraryKernel &kernel);
/// The C initializer of an array of cpu.c.in's `struct feature`, which ends with a row of zeros.
std::string cpuRequirements(const LibraryKernel &kernel);
/// The C initializer of cuda.c.in's `struct requirements`.
std::string cudaRequirements(const LibraryKernel &kernel);

} // namespace tiletune::inline tuner_export
