#pragma once

#include "core/PayloadOutline.h"
#include "transforms/payload/Payload.h"

namespace tiletune::fusion {

/// Gives the arguments of the payload the shapes of its signature, which fusion needs.
void specializeForFusion(Payload &payload);

/// Fuses `payload`, whose signature is still to be derived, and describes the result. Without
/// `specs`, its open sizes are guessed.
std::optional<PayloadOutline>
outlinePayload(Payload &payload, const std::vector<ArgumentSpec> &specs, PassRunner &passRunner);

} // namespace tiletune::fusion
