// tune-compile: the compile worker, and a way to look at each stage of one compilation.

#include "core/Digest.h"
#include "core/Error.h"
#include "core/TargetTable.h"
#include "core/Version.h"
#include "core/host/HostMachine.h"
#include "core/process/DeviceLock.h"
#include "core/process/Process.h"
#include "core/process/Relay.h"
#include "transforms/Compiler.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <fstream>
#include <malloc.h>
#include <sstream>

namespace tiletune::inline transforms {
namespace {

/// With $TUNE_HOST_BUILDS set, leaves each cubin's PTX in that folder, under the cubin's digest,
/// for a driver that emulates.
Message compileKeepingPtx(Compiler &compiler, Compile request, const Notify &notify) {
  const std::optional<std::string> folder = environmentVariable("TUNE_HOST_BUILDS");
  request.keepsPtx |= folder.has_value();
  Message answer = compiler.compile(request, notify);
  if (const auto *compiled = std::get_if<Compiled>(&answer);
      folder && compiled && !compiled->kernel.hostCode.empty())
    std::ofstream(*folder + "/" + digest({compiled->kernel.code}), std::ios::binary)
        << compiled->kernel.hostCode;
  return answer;
}

[[noreturn]] void serve() {
  // Otherwise each compilation gives its memory back to the system, and the next faults it in
  // again.
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  Compiler compiler;
  std::optional<DeviceLock> lock;
  serveRequests([&](const Message &request, const Notify &notify) -> Message {
    if (const auto *locking = std::get_if<LockDevice>(&request)) {
      lock.emplace(cpuIdentity, locking->shared, [] {});
      return Done{};
    }
    if (std::holds_alternative<UnlockDevice>(request)) {
      lock.reset();
      return Done{};
    }
    if (const auto *describe = std::get_if<DescribeToolchain>(&request))
      return describeToolchain(describe->target);
    return compileKeepingPtx(compiler, std::get<Compile>(request), notify);
  });
}

Source readSource(const std::string &name) {
  const std::ifstream file(name == "-" ? "/dev/stdin" : name, std::ios::binary);
  if (!file)
    throw InputError("cannot read " + name + ": " + systemErrorText());
  std::ostringstream text;
  text << file.rdbuf();
  return {name, text.str()};
}

void print(const Diagnostic &diagnostic, std::string_view kind) {
  if (diagnostic.line > 0)
    fmt::print(stderr, "{}:{}:{}: ", diagnostic.file, diagnostic.line, diagnostic.column);
  fmt::print(stderr, "{}: {}\n", kind, diagnostic.message);
}

void printLaunches(const Kernel &kernel) {
  for (const Launch &launch : kernel.launches)
    fmt::print(
        "{}: grid {}, block {}, operands {}, {} registers, {} bytes spilled, {} bytes shared\n",
        launch.function, fmt::join(launch.grid, "x"), fmt::join(launch.block, "x"),
        fmt::join(launch.operands, " "), launch.registers, launch.spillBytes,
        launch.staticSharedBytes + launch.dynamicSharedBytes);
  fmt::print("{} bytes of code, {} bytes of workspace\n", kernel.code.size(),
             kernel.workspaceBytes);
}

int compileOnce(const Compile &request, std::optional<Snapshot::Stage> emit) {
  std::string emitted;
  const Message answer = Compiler().compile(request, [&](const Message &message) {
    if (const auto *snapshot = std::get_if<Snapshot>(&message); snapshot && snapshot->stage == emit)
      emitted = snapshot->text;
  });
  if (!emitted.empty())
    fmt::print("{}\n", emitted);
  if (const auto *failure = std::get_if<CompileFailure>(&answer)) {
    for (const Diagnostic &diagnostic : failure->diagnostics)
      print(diagnostic,
            &diagnostic == failure->diagnostics.data() ? nameOf(failure->status) : "note");
    return 1;
  }
  const auto &compiled = std::get<Compiled>(answer);
  for (const Diagnostic &warning : compiled.warnings)
    print(warning, "warning");
  if (!emit)
    printLaunches(compiled.kernel);
  return 0;
}

std::vector<std::string> targetNames() {
  std::vector<std::string> names;
  for (const TargetInfo &target : allTargets())
    names.emplace_back(target.name);
  return names;
}

Machine defaultMachine(Target target) {
  const TargetInfo &info = infoOf(target);
  return info.isGpu ? Machine{target, std::string(info.defaultArch)} : hostMachine();
}

int run(int argc, char **argv) {
  using Stage = Snapshot::Stage;
  const std::vector<std::pair<std::string, Stage>> stages = {{"scheduled", Stage::Scheduled},
                                                             {"bufferized", Stage::Bufferized},
                                                             {"lowered", Stage::Lowered},
                                                             {"llvm", Stage::Llvm},
                                                             {"asm", Stage::Assembly}};
  CLI::App app("Applies a schedule to a payload and compiles it. `tune` starts it as a worker.");
  app.set_version_flag("--version", std::string(releaseVersion()));
  Compile request;
  std::vector<std::string> files;
  std::string target = "cpu";
  std::string arch;
  std::string emit;
  app.add_flag_callback("--worker", serve, "Serve requests on stdin and stdout");
  app.add_flag_callback("--relay", serveAsRelay, "The same, behind a launcher");
  app.add_option_function<std::string>(
      "--print-bytecode", [](const std::string &file) { std::exit(printBytecode(file) ? 0 : 2); },
      "Print a file of MLIR bytecode as text, and do nothing else");
  app.add_option("files", files, "PAYLOAD [SCHEDULE [LIBRARY...]], with no ${...} left in them");
  app.add_option("--target", target, "cpu, unless given")->check(CLI::IsMember(targetNames()));
  app.add_option("--arch", arch, "This CPU or sm_90, unless given");
  app.add_option("--entry", request.entry, "The function, where there are several");
  app.add_option("--emit", emit, "Print one stage; asm is PTX for CUDA")
      ->check(CLI::IsMember(stages));
  app.add_flag_callback(
      "--instrumented", [&] { request.mode = Compile::Mode::Instrumented; },
      "Compile the reference that chooses the test data, in place of the scheduled payload");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (files.empty())
    throw InputError("no payload was given; see --help");
  for (const std::string &file : files)
    request.sources.push_back(readSource(file));
  request.machine = defaultMachine(parseTarget(target));
  if (!arch.empty()) {
    request.machine.arch = arch;
    request.machine.features.clear();
  }
  std::optional<Stage> stage;
  for (const auto &[name, value] : stages)
    if (name == emit)
      stage = value;
  request.snapshots = stage.has_value();
  request.assemble = !stage;
  if (stage == Stage::Scheduled)
    request.mode = Compile::Mode::ScheduleOnly;
  return compileOnce(request, stage);
}

} // namespace
} // namespace tiletune::inline transforms

int main(int argc, char **argv) {
  return tiletune::reportingErrors("tune-compile", [&] { return tiletune::run(argc, argv); });
}
