#pragma once

#include "core/Error.h"
#include "core/Kernel.h"
#include "core/Outcome.h"
#include "core/Signature.h"
#include "core/Target.h"

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>

namespace tiletune::inline runtime_device {

using Bytes = std::span<const std::byte>;
using Address = std::uintptr_t;

/// The kernel at hand cannot be run or is wrong. The device can still be used.
class KernelFailure : public std::runtime_error {
public:
  KernelFailure(Status status, const std::string &reason, const char *stage = nullptr)
      : std::runtime_error(reason), status(status), stage(stage) {}
  Status status;
  const char *stage; ///< A literal for Failure::stage; null for the stage that the runner is in.
};

/// The device has no room for what a kernel needs.
class OutOfMemory : public KernelFailure {
public:
  explicit OutOfMemory(const std::string &reason) : KernelFailure(Status::OverLimit, reason) {}
};

/// The device has no room even for a small allocation, which is no kernel's fault.
class DeviceFull : public EnvironmentError {
public:
  using EnvironmentError::EnvironmentError;
};

/// The process can no longer use its device.
class DeviceFailure : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Memory on a device. It starts at a multiple of `bufferAlignment`.
class Memory {
public:
  virtual ~Memory() = default;
  virtual Address address() const = 0;
  virtual void write(std::size_t offset, Bytes bytes) = 0;
  virtual void fill(std::size_t offset, std::size_t count, std::byte value) = 0;
  /// Copies the first `count` bytes of other memory on the same device.
  virtual void copyFrom(const Memory &source, std::size_t count) = 0;
  /// The result is valid until the device is next used.
  virtual Bytes read(std::size_t offset, std::size_t count) = 0;
};

/// What a kernel receives for one operand.
struct Argument {
  std::uint64_t value = 0; ///< A buffer's address, or a scalar's bytes.
  std::size_t bytes = 0;   ///< A buffer's size.
  bool isScalar = false;
  // For a device that checks accesses.
  std::string name;
  bool isInput = false; ///< The payload does not write it.
  Bytes expected;       ///< Its right contents after the run; empty for the workspace.
};

/// Work that is ready to start, with its arguments bound.
class Runnable {
public:
  virtual ~Runnable() = default;
  /// Runs once, to its end.
  virtual void run() = 0;
  /// The same for a kernel that has run on other data before, so the emulator samples fewer blocks.
  virtual void runAgain() { run(); }
  /// Runs once and says how long that took; nothing if the sample is discarded, as when the device
  /// was throttled. Call `run` first, since a first run may do more than later ones.
  virtual std::optional<Micros> time(CacheMode cache) = 0;
  /// The SM clock during the last sample; 0 for a CPU.
  virtual double clockMhz() const { return 0; }
  /// What the emulator found in the last run.
  virtual Checked findings() const { return {}; }
};

enum class Transfer : std::uint8_t { Read, Write, Copy };

/// What differs between devices. Verification and timing are written on top of this interface.
class Device {
public:
  virtual ~Device() = default;
  virtual const DeviceInfo &info() const = 0;
  /// Names the hardware alike in all processes on this machine. Fit for a file name.
  virtual std::string identity() const = 0;
  /// Null if there is no room.
  virtual std::unique_ptr<Memory> allocate(std::size_t bytes) = 0;
  /// `arguments` are the operands, then the workspace. Throws KernelFailure.
  virtual std::unique_ptr<Runnable> load(const Kernel &kernel, std::vector<Argument> arguments) = 0;
  /// For a CPU, runs `kernel.hostCode`, and throws KernelFailure at an access that is out of bounds
  /// or that conflicts with one of another parallel chunk. It calls `reset` before each run, to
  /// restore the buffers, and `alive` often.
  virtual void checkAccesses(const Kernel & /*kernel*/, const std::vector<Argument> & /*arguments*/,
                             const std::function<void()> & /*reset*/,
                             const std::function<void()> & /*alive*/) {}
  /// The device's own way to copy.
  virtual std::unique_ptr<Runnable> loadCopy(Address to, Address from, std::size_t bytes) = 0;
  virtual std::unique_ptr<Runnable> loadNothing() = 0;
  /// Several ways to read, to fill, or to copy one half to the other of `bytes` at `buffer`. That
  /// is a multiple of 8 KiB, and holds zeros where it is read.
  virtual std::vector<std::unique_ptr<Runnable>>
  loadTransfers(Transfer /*transfer*/, Address /*buffer*/, std::size_t /*bytes*/) {
    return {};
  }
  /// In operations per second; 0 if it is not known.
  virtual double findArithmeticPeak(ElementType /*type*/) { return 0; }
  /// A sentence for each thing that makes times on this device unreliable now.
  virtual std::vector<std::string> disturbances() const { return {}; }
};

} // namespace tiletune::inline runtime_device
