#include "tuner/export/Reproducer.h"

#include "core/TargetTable.h"

#include <fmt/format.h>

#include <regex>

namespace tiletune::inline tuner_export {
namespace {

using Files = std::map<std::string, std::string>;
using Stage = Snapshot::Stage;

constexpr const char *scriptStart = R"sh(#!/bin/sh
# Needs only the stock tools of LLVM 22. Set LLVM_BIN to take them from another folder.
set -eu
cd "$(dirname "$0")"
PATH=${LLVM_BIN:-$(llvm-config-22 --bindir 2>/dev/null || echo /usr/bin)}:$PATH

)sh";

/// Whether stock mlir-opt lacks something that the chosen values call.
bool needsOurOps(const Recompiled &rebuilt) {
  const Snapshot *resolved = rebuilt.find(Stage::Resolved);
  return resolved && resolved->needsOurOps;
}

std::string addSchedule(const Recompiled &rebuilt, Files &files) {
  std::vector<std::string> libraries;
  files["payload.mlir"] = rebuilt.sources.at(0).text;
  for (std::size_t i = 1; i < rebuilt.sources.size(); ++i) {
    libraries.push_back(i == 1 ? "schedule.mlir" : fmt::format("library-{}.mlir", i - 1));
    files[libraries.back()] = rebuilt.sources[i].text;
  }
  if (needsOurOps(rebuilt)) {
    if (const Snapshot *scheduled = rebuilt.find(Stage::Scheduled))
      files["scheduled.mlir"] = scheduled->text;
    return fmt::format(
        "# The schedule has tiletune's own ops, which stock mlir-opt lacks.\n"
        "if command -v tune-compile >/dev/null; then\n"
        "  tune-compile payload.mlir {} --target {} --emit scheduled >scheduled.mlir\n"
        "else\n  echo 'tune-compile is not on the PATH, so the schedule is not applied again' "
        ">&2\nfi\n",
        fmt::join(libraries, " "), nameOf(rebuilt.machine.target));
  }
  // mlir-opt cannot parse a sequence with our ops, even one that these values do not call.
  const Snapshot *payload = rebuilt.find(Stage::Payload);
  if (const Snapshot *resolved = rebuilt.find(Stage::Resolved); resolved && payload->needsOurOps) {
    files["resolved.mlir"] = resolved->text;
    return "mlir-opt resolved.mlir --transform-interpreter=debug-payload-root-tag=payload "
           "-o scheduled.mlir\n";
  }
  const bool hasSchedule =
      !libraries.empty() || files["payload.mlir"].find("transform.") != std::string::npos;
  return fmt::format(
      "mlir-opt payload.mlir{}{}{} -o scheduled.mlir\n",
      libraries.empty() ? "" : " \\\n  --transform-preload-library=transform-library-paths=",
      fmt::join(libraries, ","), hasSchedule ? " \\\n  --transform-interpreter" : "");
}

/// The pipeline that was running last, on the input that it had.
std::string addLastPipeline(const Recompiled &rebuilt, Files &files) {
  if (rebuilt.snapshots.empty() || rebuilt.snapshots.back().stage != Stage::PassInput)
    return "";
  const Snapshot &last = rebuilt.snapshots.back();
  files["before-passes.mlir"] = last.text;
  const std::string &ours = last.pipeline;
  const std::string stock = std::regex_replace(ours, std::regex(",tiletune-[a-z-]+"), "");
  return fmt::format(
      "\n# The last passes that ran{}.\nmlir-opt before-passes.mlir -o after-passes.mlir \\\n"
      "  --pass-pipeline='builtin.module({})'\n",
      stock == ours ? "" : ", less tiletune's own",
      last.text.starts_with("gpu.module") ? "gpu.module(" + stock + ")" : stock);
}

std::string addCodeGeneration(const Recompiled &rebuilt, Files &files) {
  const std::string extension(infoOf(rebuilt.machine.target).assembly);
  const std::map<Stage, std::string> names = {{Stage::Bufferized, "bufferized.mlir"},
                                              {Stage::Lowered, "lowered.mlir"},
                                              {Stage::Llvm, "kernel.ll"},
                                              {Stage::Assembly, "kernel." + extension}};
  for (const auto &[stage, name] : names)
    if (const Snapshot *snapshot = rebuilt.find(stage))
      files[name] = snapshot->text;
  if (!files.contains("kernel.ll"))
    return "";
  // The name comes from a database, and goes into a script.
  const std::string arch = std::regex_replace(rebuilt.machine.arch, std::regex("[^-\\w.]"), "");
  return fmt::format("\n# From the optimized IR that tiletune's lowering gave.\n"
                     "llc -O3 -mcpu={} kernel.ll -o stock.{}\n",
                     arch, extension);
}

} // namespace

Files reproFiles(const Recompiled &rebuilt, const std::string &account) {
  Files files;
  std::string script = scriptStart + addSchedule(rebuilt, files);
  if (rebuilt.failure && rebuilt.failure->stage == "lower")
    script += addLastPipeline(rebuilt, files);
  script += addCodeGeneration(rebuilt, files);
  files["run.sh"] = script;
  files["README.txt"] = account + "\nrun.sh applies the schedule, with every choice made, using " +
                        (needsOurOps(rebuilt) ? "tune-compile" : "stock mlir-opt") +
                        ".\n"
                        "Any other files are the stages that tiletune went through after that.\n";
  return files;
}

} // namespace tiletune::inline tuner_export
