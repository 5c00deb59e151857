#pragma once

#include "runtime/host/ElfObject.h"
#include "runtime/host/KernelImports.h"

#include <memory>

namespace tiletune::inline runtime_inprocess {

/// A CPU kernel's object, relocated in this process's memory. No page is ever both writable and
/// executable.
class LoadedObject {
public:
  using Entry = void (*)(void **operands);

  /// The code may call `imports` and the C library. Throws InputError if the object is damaged, and
  /// EnvironmentError if a function is missing or the system refuses the memory.
  LoadedObject(const ElfObject &object, const Imports &imports);

  /// Valid for as long as this object.
  Entry entry() const { return entryPoint; }

private:
  std::shared_ptr<void> mapping;
  Entry entryPoint = nullptr;
};

} // namespace tiletune::inline runtime_inprocess
