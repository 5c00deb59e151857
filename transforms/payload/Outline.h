#pragma once

#include "core/PayloadOutline.h"
#include "transforms/payload/Payload.h"

namespace tiletune::inline transforms_payload {

/// Turns softmax and arithmetic on tensors into linalg ops first.
PayloadOutline outlinePayload(Payload &payload, PassRunner &passRunner);

} // namespace tiletune::inline transforms_payload
