#include "runtime/jit/NativeCode.h"

#include "runtime/device/Device.h"
#include "runtime/device/Elements.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"

#include <cmath>

using namespace llvm;

namespace tiletune {
namespace {

// A 16-bit float travels in the low bits of a floating-point register, where a float does too.
template <ElementType Type, typename Wide>
float narrow(Wide value) {
  float bits = 0;
  writeElement(Type, reinterpret_cast<std::byte *>(&bits), value);
  return bits;
}

float widenHalf(float bits) {
  return static_cast<float>(readElement(ElementType::F16, reinterpret_cast<std::byte *>(&bits)));
}

template <typename Float>
Float power(Float base, int exponent) {
  return static_cast<Float>(std::pow(base, exponent));
}

template <typename Function>
void *addressOf(Function *function) {
  return reinterpret_cast<void *>(function);
}

NativeCode::Imports compilerRuntime() {
  return {{"__extendhfsf2", addressOf(widenHalf)},
          {"__truncsfhf2", addressOf(narrow<ElementType::F16, float>)},
          {"__truncdfhf2", addressOf(narrow<ElementType::F16, double>)},
          {"__truncsfbf2", addressOf(narrow<ElementType::BF16, float>)},
          {"__truncdfbf2", addressOf(narrow<ElementType::BF16, double>)},
          {"__powisf2", addressOf(power<float>)},
          {"__powidf2", addressOf(power<double>)}};
}

} // namespace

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
  for (const Imports &group : {compilerRuntime(), imports})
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

} // namespace tiletune
