#include "runtime/jit/NativeCode.h"

#include "runtime/device/Device.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"

using namespace llvm;

namespace tiletune::inline runtime_jit {

struct NativeCode::Linker {
  orc::ExecutionSession session{cantFail(orc::SelfExecutorProcessControl::Create())};
  orc::ObjectLinkingLayer layer{session};
  orc::JITDylib &library = session.createBareJITDylib("kernel");
  std::string firstError;

  void note(Error error) {
    const std::string text = toString(std::move(error));
    if (firstError.empty())
      firstError = text;
  }
};

NativeCode::NativeCode(const std::string &object, const Imports &imports)
    : linker(std::make_unique<Linker>()) {
  linker->session.setErrorReporter([this](Error error) { linker->note(std::move(error)); });
  orc::SymbolMap symbols;
  for (const Imports &group : {kernelImports(), imports})
    for (const auto &[name, address] : group)
      symbols[linker->session.intern(name)] = {orc::ExecutorAddr::fromPtr(address),
                                               JITSymbolFlags::Exported};
  cantFail(linker->library.define(orc::absoluteSymbols(std::move(symbols))));
  linker->library.addGenerator(
      cantFail(orc::DynamicLibrarySearchGenerator::GetForCurrentProcess('\0')));
  linker->note(linker->layer.add(linker->library, MemoryBuffer::getMemBufferCopy(object)));
}

NativeCode::~NativeCode() { consumeError(linker->session.endSession()); }

void *NativeCode::find(const std::string &symbol) {
  Expected<orc::ExecutorSymbolDef> found = linker->session.lookup({&linker->library}, symbol);
  if (found)
    return found->getAddress().toPtr<void *>();
  linker->note(found.takeError());
  throw KernelFailure(Status::CompileError,
                      "cannot link the kernel: " + StringRef(linker->firstError).trim().str());
}

} // namespace tiletune::inline runtime_jit
