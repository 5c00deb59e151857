#pragma once

#include "llvm/Support/Error.h"

#include <array>
#include <memory>
#include <string>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace tiletune::inline transforms_targets {

struct LlvmOptions {
  std::string triple;
  std::string arch;
  std::string features;
  bool vectorizesScalars = false; ///< Runs the SLP vectorizer on code that has no vectors.
  bool mergesAccesses = false;    ///< Runs the load and store vectorizer after the optimizer.
  llvm::Error (*linkLibraries)(llvm::Module &) = nullptr;
  bool emitsQuickly = false; ///< The code generator does not optimize.
};

/// LLVM's optimizer and code generator for one machine.
class LlvmBackend {
public:
  /// Throws InputError if LLVM does not know the machine.
  explicit LlvmBackend(LlvmOptions chosen);
  ~LlvmBackend();

  /// For a CPU, the width in bits and the number of its vector registers.
  std::array<std::int64_t, 2> vectorRegisters() const;
  const llvm::TargetMachine &machine() const { return *targetMachine; }
  /// Makes `module` one for this machine, and verifies it. `optimize` does that too.
  llvm::Error adopt(llvm::Module &module);
  llvm::Error optimize(llvm::Module &module);
  /// Assembly or PTX if `asText`, else an object file.
  llvm::Expected<std::string> emit(llvm::Module &module, bool asText);

private:
  LlvmOptions options;
  std::unique_ptr<llvm::TargetMachine> targetMachine;
};

} // namespace tiletune::inline transforms_targets
