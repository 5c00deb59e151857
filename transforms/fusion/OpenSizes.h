#pragma once

#include "core/PayloadOutline.h"
#include "core/Signature.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tiletune::fusion {

/// Works out which dynamic sizes of the arguments follow from others, and names the rest in
/// `outline`. Returns a guess for each argument, such that the shapes fit together.
std::vector<ArgumentSpec> nameOpenSizes(mlir::func::FuncOp function, PayloadOutline &outline);

} // namespace tiletune::fusion
