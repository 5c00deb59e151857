#pragma once

// What row-wise kernels share between the CPU and the GPU.

#include "transforms/fusion/Rules.h"
#include "transforms/kernels/Sweep.h"

namespace tiletune::kernels {

/// All the work of the rows that `frame` has in its lanes.
void computeAcrossRows(Frame &frame, const fusion::RowsForm &form);

/// Calls `generate` for the kernel, or for each of the two into which `splits` parts turn it.
void generateRows(Emitter &emit, const fusion::RowsForm &form, std::int64_t splits,
                  llvm::function_ref<void(const fusion::RowsForm &)> generate);

/// The terms of a pass.
Exprs termsOf(const fusion::RowsForm::Pass &pass);

} // namespace tiletune::kernels
