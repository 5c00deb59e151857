#pragma once

#include "core/Protocol.h"
#include "transforms/support/PassRunner.h"
#include "transforms/targets/LlvmBackend.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

#include <functional>

namespace llvm {
class LLVMContext;
} // namespace llvm

namespace tiletune::inline transforms_targets {

struct EmitOptions {
  bool keepsPtx = false; ///< For a GPU, asks for the text that the emulator runs too.
  bool assemble = true;  ///< If not, a target with an external assembler stops before it.
  std::function<void(const std::string &)> onAssembly; ///< Gets the assembly text; may be empty.
  std::function<void()> beforeAssembler; ///< Called before an external assembler starts.
  bool checksAccesses = false;           ///< For a CPU, asks for the checked build too.
  std::function<void(const std::string &)> warn;
};

/// The part of a compilation that depends on the target, for one machine.
class Backend {
public:
  explicit Backend(Machine machine) : described(std::move(machine)) {}
  virtual ~Backend() = default;

  const Machine &machine() const { return described; }
  /// Made on first use. Throws InputError if LLVM does not know the machine.
  LlvmBackend &codeGenerator();

  /// Adds the tools that it uses besides LLVM, which do not depend on the architecture. Throws
  /// EnvironmentError if one is missing.
  virtual void describeTools(Toolchain & /*toolchain*/) const {}
  /// For a CPU, the features that the code may use.
  virtual std::vector<std::string> cpuFeatures() { return {}; }
  /// Attaches to `schedule` the facts about the machine that the kernel ops read.
  virtual void annotateSchedule(mlir::ModuleOp schedule) = 0;
  /// Gets the bufferized entry before its allocations move into the workspace.
  virtual void prepareEntry(mlir::func::FuncOp /*entry*/) const {}
  /// Lowers a module that follows the calling convention, and notes any launches in `kernel`. Null
  /// on an error, which is emitted as a diagnostic.
  virtual std::unique_ptr<llvm::Module> lower(mlir::ModuleOp module, PassRunner &passRunner,
                                              llvm::LLVMContext &context, Kernel &kernel) const = 0;
  /// Compiles an optimized module into the code of `kernel`.
  virtual std::optional<Failure> emit(llvm::Module &module, const EmitOptions &options,
                                      Kernel &kernel) = 0;

protected:
  virtual LlvmOptions llvmOptions() const = 0;
  /// Moves `code` to `destination`, or returns its error.
  static std::optional<Failure> take(llvm::Expected<std::string> code, std::string &destination);
  /// Emits the assembly text of `module`, which stays unchanged, and hands it to `onAssembly`.
  std::optional<Failure> emitAssembly(const llvm::Module &module, const EmitOptions &options,
                                      std::string &text);

private:
  Machine described;
  std::unique_ptr<LlvmBackend> generator;
};

} // namespace tiletune::inline transforms_targets
