#pragma once

// The messages between `tune` and its workers. A request gets any number of Progress, Warning,
// Snapshot and Heartbeat messages, then one answer. Fault may answer any request.

#include "core/Kernel.h"
#include "core/Outcome.h"
#include "core/Roofline.h"
#include "core/Target.h"

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tiletune::inline core {

/// The worker has reached `stage`, for the kernel at `index` where a request holds several.
struct Progress {
  std::string stage;
  int index = 0;
};

struct Warning {
  std::string text;
};

/// The IR or the code at one stage of a compilation.
struct Snapshot {
  enum class Stage : std::uint8_t {
    Payload,
    Resolved, ///< The schedule around the payload, with every choice made.
    Scheduled,
    Bufferized,
    Lowered,
    Llvm,
    Assembly,
    PassInput, ///< What `pipeline` is about to run on.
  };
  Stage stage = Stage::Payload;
  std::string text;
  std::string pipeline;
  /// Whether the schedule has an op or names a pass that stock mlir-opt lacks: for Payload,
  /// anywhere in its files, and for Resolved, in the text.
  bool needsOurOps = false;
};

/// An InputError or EnvironmentError that the worker caught.
struct Fault {
  bool isInput = false;
  std::string message;
};

struct Done {};

struct Deadline {
  Seconds limit{};
  bool perStep = false; ///< Whether each Progress or Heartbeat starts the clock again.
};

/// How a worker came to give no answer.
struct WorkerEnd {
  enum class Cause : std::uint8_t {
    Deadline,
    Crash,
    Killed,    ///< By SIGKILL, which is also how the system answers a lack of memory.
    Dismissed, ///< By a signal that asks a process to end.
  };
  Cause cause = Cause::Crash;
  Progress progress; ///< The last that it reported.
  std::string description;

  /// Whether the request is to blame, or should go to a fresh worker. A worker that has served
  /// others may have been damaged by them; one that is killed every time has run out of memory.
  bool isOwnFault(bool workerWasFresh, int attempt) const {
    return cause == Cause::Deadline || (cause == Cause::Crash ? workerWasFresh : attempt >= 3);
  }

  Failure toFailure() const {
    return {cause == Cause::Deadline ? Status::TimedOut : Status::Crashed, progress.stage,
            description};
  }
};

/// Waits until no other `tune` uses the device; for tune-compile, the CPU. Answered by Done.
struct LockDevice {
  bool shared = false; ///< For work that is not timed, which only has to keep out of the way.
};
/// Answered by Done.
struct UnlockDevice {};

// A relay

/// Hands a request to the relay's worker. Answered as that request is, or by WorkerEnd.
struct Relay {
  std::string frame;
  Deadline deadline;
  /// Unless 0, the worker is ended if no request follows for so long. That frees its lock where a
  /// connection has died without closing.
  Seconds lease{};
};

/// Ends the relay's worker. Answered by Done.
struct EndWorker {};

/// The relay is still there.
struct Heartbeat {};
inline constexpr Seconds heartbeatInterval{1};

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
    Instrumented, ///< The same, with the controls and the facts of PayloadFacts.h.
    ScheduleOnly, ///< Apply the schedule and stop.
    Outline,      ///< Describe the payload, as in PayloadOutline.h.
  };
  Mode mode = Mode::Candidate;
  std::vector<Source> sources; ///< The payload, then any files of named sequences.
  std::string entry;           ///< Empty if the payload has one obvious function.
  std::vector<ArgumentSpec> arguments;
  Machine machine;
  /// For CUDA, asks for Kernel::hostCode too.
  bool keepsPtx = false;
  /// Asks for a Snapshot of each stage.
  bool snapshots = false;
  bool assemble = true; ///< If not, a CUDA compilation ends with the PTX.
  /// For a CPU, asks for Kernel::hostCode too.
  bool checksAccesses = false;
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
  /// For a CPU, the features that the code may use, as LLVM names them.
  std::vector<std::string> cpuFeatures;
  /// In the mode Instrumented, what dumpFacts gives; in the mode Outline, what dumpOutline gives.
  std::string facts;
};

struct CompileFailure {
  Status status = Status::CompileError;
  std::string stage;
  std::vector<Diagnostic> diagnostics; ///< The error, then its notes.
};

// tune-run

/// Opens none of them. Answered by GpuList.
struct ListGpus {};

struct GpuList {
  std::vector<std::string> names; ///< Of those that CUDA_VISIBLE_DEVICES leaves, in order.
};

/// Answered by DeviceInfo.
struct OpenDevice {
  Target target = Target::Cpu;
  int threads = 0; ///< 0 for as many as the process may use.
  CacheMode cache = CacheMode::Cold;
  bool timing = true;       ///< If not, kernels are only verified.
  std::string emulatedArch; ///< If given, the GPU is emulated.
  int gpu = 0;              ///< Its place among those that CUDA_VISIBLE_DEVICES leaves.
  /// A sanitizer or a profiler is watching, so buffers get no guard zones, which would hide a stray
  /// access from it.
  bool profiled = false;
  bool allBlocks = false; ///< The emulator gives every block every check.
};

/// The contents of one operand, from a user's file.
struct OperandData {
  int operand = 0;
  std::string name; ///< Of the file, for messages.
  std::string bytes;
};

/// Makes the test data and the expected results of a problem. Answered by Prepared.
struct Prepare {
  Signature signature;
  Kernel reference;
  std::vector<ArgumentSpec> arguments;
  std::optional<Tolerance> tolerance;
  /// The kernel of ComparisonKernel.h, built for the device. Without it the host compares results.
  std::optional<Kernel> comparison;
  /// The kernel and the facts of Compile::Mode::Instrumented.
  Kernel instrumented;
  std::string facts;
  std::vector<OperandData> given;    ///< Inputs, on which kernels are timed and also verified.
  std::vector<OperandData> expected; ///< What the reference must make of those.
};

struct Prepared {
  double bytes = 0; ///< Read plus written by the payload.
  Micros floor{};   ///< The time of a kernel that does nothing.
  /// A sentence for each fault that the test data could not be shown to expose.
  std::vector<std::string> gaps;
  MinimumWork minimum;
};

/// Measures the device's bandwidths and its arithmetic peak. Answered by DeviceLimits.
struct MeasureLimits {
  double footprint = 0;
  ElementType type = ElementType::F32;
};

/// Verifies a kernel, then times it briefly. Answered by Measurement, Checked, Failure or
/// DeviceLost.
struct Measure {
  Kernel kernel;
  std::optional<Micros> best; ///< The time to beat; a clear loser gets fewer samples.
  /// Whether it runs on every dataset and, with `hostCode` on a CPU, has its accesses checked. If
  /// not, it runs on the screening datasets.
  bool verifiesFully = false;
  bool timing = true; ///< If not, the answer is Checked.
};

/// Verifies kernels again on the screening datasets, then times them interleaved with each other
/// and with the device's own copy of `copyBytes`, read plus written. Answered by Retimed, Failure
/// or DeviceLost; the last Progress names the kernel at fault.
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

using Message = std::variant<Progress, Warning, Fault, Done, DescribeToolchain, Toolchain, Compile,
                             Compiled, CompileFailure, OpenDevice, DeviceInfo, LockDevice,
                             UnlockDevice, Prepare, Prepared, Measure, Measurement, Failure, Retime,
                             Retimed, DeviceLost, Checked, Snapshot, Relay, Heartbeat, WorkerEnd,
                             ListGpus, GpuList, EndWorker, MeasureLimits, DeviceLimits>;

/// A worker's first line is this, then protocolVersion(), then a newline.
inline constexpr std::string_view greetingPrefix = "tiletune-worker ";

/// A length-prefixed frame.
std::string encodeFrame(const Message &message);
/// Takes the first frame off `buffer` if all of it has arrived. Throws ProtocolError on garbage.
std::optional<Message> takeFrame(std::string &buffer);

/// What a study keeps, so that its trials can be compiled again.
struct Recipe {
  std::vector<Source> sources; ///< Before substitution.
  std::string entry;
  std::vector<ArgumentSpec> arguments;
  Machine machine;
};

std::string dumpRecipe(const Recipe &recipe);
Recipe parseRecipe(std::string_view text);

/// A tuned kernel, with all that loading it takes.
struct PackagedKernel {
  Kernel kernel;
  std::vector<Operand> operands;
  std::vector<int> results; ///< As in Signature.
  Machine machine;
  std::vector<std::string> cpuFeatures; ///< See Compiled.
  int threads = 0;
  std::string toolchain;
  std::string problem; ///< As JSON.
  Micros time{};
};

std::string dumpPackagedKernels(const std::vector<PackagedKernel> &kernels);
std::vector<PackagedKernel> parsePackagedKernels(std::string_view bytes);

/// The JSON form in which a kernel's launches are stored.
std::string dumpLaunches(const std::vector<Launch> &launches);
std::vector<Launch> parseLaunches(std::string_view text);

} // namespace tiletune::inline core
