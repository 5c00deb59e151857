#include "transforms/targets/Backend.h"

#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace tiletune::inline transforms_targets {

LlvmBackend &Backend::codeGenerator() {
  if (!generator)
    generator = std::make_unique<LlvmBackend>(llvmOptions());
  return *generator;
}

std::optional<Failure> Backend::take(llvm::Expected<std::string> code, std::string &destination) {
  if (!code)
    return Failure{Status::CompileError, "codegen", llvm::toString(code.takeError())};
  destination = std::move(*code);
  return std::nullopt;
}

std::optional<Failure> Backend::emitAssembly(const llvm::Module &module, const EmitOptions &options,
                                             std::string &text) {
  std::optional<Failure> failure =
      take(codeGenerator().emit(*llvm::CloneModule(module), /*asText=*/true), text);
  if (!failure && options.onAssembly)
    options.onAssembly(text);
  return failure;
}

} // namespace tiletune::inline transforms_targets
