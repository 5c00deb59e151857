#pragma once

#include "transforms/payload/Payload.h"

namespace tiletune::inline transforms_payload {

/// Sets Operand::batchName if the structure of the payload proves that its dynamic leading
/// dimension is a batch: each index of it is computed alike, and from the same index of the inputs.
void markBatches(Payload &payload, llvm::ArrayRef<ArgumentSpec> specs);

} // namespace tiletune::inline transforms_payload
