#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tiletune::inline transforms_lowering {

/// Does all arithmetic on f8E4M3FN and f8E5M2 in f32, and converts with integer instructions. LLVM
/// knows such values only as bytes. Conversions round to the nearest even value, and do not
/// saturate.
void lowerByteFloats(mlir::ModuleOp module);

} // namespace tiletune::inline transforms_lowering
