#include "transforms/targets/cuda/Libdevice.h"

#include "core/Digest.h"
#include "core/Error.h"
#include "transforms/targets/cuda/Ptxas.h"

#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace tiletune::inline transforms_targets_cuda {

Error linkLibdevice(Module &module) {
  const auto isLibdevice = [](const Function &function) {
    return function.getName().starts_with("__nv_");
  };
  if (none_of(module, isLibdevice))
    return Error::success();
  const std::optional<std::filesystem::path> file = findLibdevice();
  if (!file)
    throw EnvironmentError(std::string("this kernel needs libdevice.10.bc, which was not found; ") +
                           toolkitAdvice);
  const std::string path = file->string();
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> library = getLazyIRFileModule(path, diagnostic, module.getContext());
  if (!library)
    throw EnvironmentError("cannot read " + path + ": " + diagnostic.getMessage().str());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded))
    return createStringError("cannot link " + path);
  for (Function &function : module)
    if (!function.isDeclaration() && function.getCallingConv() != CallingConv::PTX_Kernel)
      function.setLinkage(GlobalValue::InternalLinkage);
  return Error::success();
}

void describeLibdevice(Toolchain &toolchain) {
  const std::optional<std::filesystem::path> file = findLibdevice();
  if (!file)
    return;
  if (const auto contents = MemoryBuffer::getFile(file->string()))
    toolchain.versions += ", libdevice " + digest({(*contents)->getBuffer()}).substr(0, 12);
}

} // namespace tiletune::inline transforms_targets_cuda
