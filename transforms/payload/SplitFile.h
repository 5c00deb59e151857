#pragma once

#include "core/Protocol.h"

namespace tiletune::inline transforms_payload {

/// The parts between lines of `// -----`, as mlir-opt's --split-input-file reads them. Each starts
/// with empty lines, so that its line numbers are those of the whole file.
std::vector<Source> splitSource(const Source &source);

} // namespace tiletune::inline transforms_payload
