#pragma once

// The LLVM IR that connects a lowered kernel to the runner: see core/Kernel.h.

namespace llvm {
class Function;
} // namespace llvm

namespace tiletune::inline transforms_targets_cpu {

/// Gives `dispatch`(count, captures...) a body that has the runner's threads call
/// `chunk`(index, captures...) for each index below count.
void defineDispatch(llvm::Function &dispatch, llvm::Function &chunk);

/// Defines cpuEntrySymbol, which calls `kernel`, and makes it the module's only export.
void defineEntry(llvm::Function &kernel);

/// x86 has no nontemporal store of 16-bit floats, and LLVM would quietly use an ordinary one. This
/// has them stored as floats of 32 bits.
void retypeStreamingStores(llvm::Function &function);

/// LLVM 22 folds a truncation into a masked store, and then forgets it if only one lane is set, so
/// that the store is too wide. This makes such stores scalar first.
void scalarizeSingleLaneStores(llvm::Function &function);

} // namespace tiletune::inline transforms_targets_cpu
