#pragma once

// The messages between `tune` and its workers. A request gets any number of Progress and Warning
// messages, then one answer. Fault may answer any request.

#include "core/Kernel.h"
#include "core/Outcome.h"
#include "core/Signature.h"
#include "core/Target.h"

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tiletune {

/// The worker has reached `stage`, for the kernel at `index` where a request holds several.
struct Progress {
  std::string stage;
  int index = 0;
};

struct Warning {
  std::string text;
};

/// An InputError or EnvironmentError that the worker caught.
struct Fault {
  bool isInput = false;
  std::string message;
};

struct Done {};

// tune-compile

/// Answered by Toolchain.
struct DescribeToolchain {
  Target target = Target::Cpu;
};

struct Toolchain {
  std::string versions; ///< Of everything that shapes the code: LLVM, ptxas and our lowering.
  std::string ptxasPath;
  int cudaVersion = 0; ///< Of ptxas, as in 13000.
};

/// MLIR text after substitution.
struct Source {
  std::string name;
  std::string text;
};

/// Answered by Compiled or CompileFailure.
struct Compile {
  enum class Mode : std::uint8_t {
    Candidate,    ///< Apply the schedule and lower.
    Reference,    ///< Lower the payload without the schedule.
    ScheduleOnly, ///< Apply the schedule and stop.
  };
  Mode mode = Mode::Candidate;
  std::vector<Source> sources; ///< The payload, then the schedule if it has a file of its own.
  std::string entry;           ///< Empty if the payload has one obvious function.
  std::vector<ArgumentSpec> arguments;
  Machine machine;
  /// Asks for the text of one stage: scheduled, lowered, llvm or asm.
  std::string emit;
};

struct Diagnostic {
  std::string file; ///< A Source's name; empty if the message has no place.
  int line = 0;
  int column = 0;
  std::string message;
};

struct Compiled {
  Kernel kernel;
  Signature signature;
  std::vector<Diagnostic> warnings;
  std::string emitted;
};

struct CompileFailure {
  Status status = Status::CompileError;
  std::string stage;
  std::vector<Diagnostic> diagnostics; ///< The error, then its notes.
};

// tune-run

/// Answered by DeviceInfo.
struct OpenDevice {
  Target target = Target::Cpu;
  int threads = 0; ///< 0 for as many as the process may use.
  CacheMode cache = CacheMode::Cold;
};

/// Waits until no other `tune` uses the device. Answered by Done.
struct LockDevice {};
/// Answered by Done.
struct UnlockDevice {};

/// Makes the test data and the expected results of a problem. Answered by Prepared.
struct Prepare {
  Signature signature;
  Kernel reference;
  std::vector<ArgumentSpec> arguments;
  std::optional<Tolerance> tolerance;
};

struct Prepared {
  double bytes = 0; ///< Read plus written by the payload.
  Micros floor{};   ///< The time of a kernel that does nothing.
};

/// Verifies a kernel, then times it briefly. Answered by Measurement, Failure or DeviceLost.
struct Measure {
  Kernel kernel;
  std::optional<Micros> best; ///< The time to beat; a clear loser gets fewer samples.
};

/// Verifies kernels again, then times them interleaved with each other and with the device's own
/// copy of `copyBytes`, read plus written. Answered by Retimed, Failure or DeviceLost; the last
/// Progress names the kernel at fault.
struct Retime {
  std::vector<Kernel> kernels;
  double copyBytes = 0;
  Seconds allowance{};
  std::uint64_t seed = 0;
};

struct Retimed {
  std::vector<Measurement> kernels;
  Measurement copy; ///< No samples if no copy was asked for or there was no room for it.
};

/// The process can no longer use its device and must be replaced.
struct DeviceLost {
  std::string reason;
};

using Message =
    std::variant<Progress, Warning, Fault, Done, DescribeToolchain, Toolchain, Compile, Compiled,
                 CompileFailure, OpenDevice, DeviceInfo, LockDevice, UnlockDevice, Prepare,
                 Prepared, Measure, Measurement, Failure, Retime, Retimed, DeviceLost>;

/// A worker's first line is this, then protocolVersion(), then a newline.
inline constexpr std::string_view greetingPrefix = "tiletune-worker ";

/// A length-prefixed frame.
std::string encodeFrame(const Message &message);
/// Takes the first frame off `buffer` if all of it has arrived. Throws EnvironmentError on garbage.
std::optional<Message> takeFrame(std::string &buffer);

/// The JSON form in which a kernel's launches are stored.
std::string dumpLaunches(const std::vector<Launch> &launches);
std::vector<Launch> parseLaunches(std::string_view text);

} // namespace tiletune
