#pragma once

#include "core/HostBuild.h"
#include "runtime/emulator/WarpIntrinsics.h"
#include "runtime/jit/NativeCode.h"

namespace tiletune::inline runtime_emulator {

/// What the emulator does at one call site.
struct Operation {
  enum class Kind : std::uint8_t {
    Missing, ///< The emulator lacks it.
    Scalar,
    Warp,
    WarpBarrier,
    Barrier,
    StartCopy,
    CommitCopies,
    WaitCopies,
    WaitAllCopies,
    Trap,
  };
  Kind kind = Kind::Missing;
  std::string name;
  std::function<void(Slots)> scalar;
  WarpIntrinsic warp;
  unsigned copyBytes = 0;
  bool hasSourceSize = false;
};

/// A kernel's host build, linked to the emulator.
class DeviceProgram {
public:
  using Entry = void (*)(void **parameters);

  /// `capability` is that of the emulated GPU, as in 90. Throws KernelFailure.
  DeviceProgram(const std::string &hostCode, const Imports &hooks, int capability);

  Entry entry(const std::string &function);
  const hostbuild::Description &description() const { return *descriptor; }
  const Operation &operationAt(std::size_t site) const { return *sites[site]; }
  std::uint32_t *registers() const { return registerFile; }

private:
  NativeCode code;
  const hostbuild::Description *descriptor;
  std::uint32_t *registerFile;
  std::map<std::string, Operation> operations;
  std::vector<const Operation *> sites;
};

} // namespace tiletune::inline runtime_emulator
