#pragma once

#include "core/Target.h"

#include "llvm/Support/Error.h"

#include <array>
#include <memory>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace tiletune {

/// LLVM's optimizer and code generator for one machine.
class LlvmBackend {
public:
  /// Throws InputError if LLVM does not know the machine.
  explicit LlvmBackend(const Machine &machine);
  ~LlvmBackend();

  const Machine &target() const { return machine; }
  /// For a CPU, the width in bits and the number of its vector registers.
  std::array<std::int64_t, 2> vectorRegisters() const;
  /// Makes `module` one for this machine, and verifies it. `optimize` does that too.
  llvm::Error adopt(llvm::Module &module);
  llvm::Error optimize(llvm::Module &module);
  /// Assembly or PTX if `asText`, else an object file.
  llvm::Expected<std::string> emit(llvm::Module &module, bool asText);

private:
  Machine machine;
  std::unique_ptr<llvm::TargetMachine> targetMachine;
};

} // namespace tiletune
