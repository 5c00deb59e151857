#pragma once

#include "runtime/host/KernelImports.h"

#include <memory>
#include <string>

namespace tiletune::inline runtime_jit {

/// An object file linked into this process, with no help from a system linker.
class NativeCode {
public:
  /// The code may call `imports`, `kernelImports()` and the C library.
  explicit NativeCode(const std::string &object, const Imports &imports = {});
  NativeCode(const NativeCode &) = delete;
  NativeCode &operator=(const NativeCode &) = delete;
  ~NativeCode();

  /// Throws KernelFailure if the object cannot be linked or lacks `symbol`.
  void *find(const std::string &symbol);

private:
  struct Linker;
  std::unique_ptr<Linker> linker;
};

} // namespace tiletune::inline runtime_jit
