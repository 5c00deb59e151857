#include "tuner/Repro.h"

#include <fmt/format.h>

#include <regex>

namespace tiletune {
namespace {

using Files = std::map<std::string, std::string>;

constexpr const char *scriptStart = R"sh(#!/bin/sh
# Needs only the stock tools of LLVM 22. Set LLVM_BIN to take them from another folder.
set -eu
cd "$(dirname "$0")"
PATH=${LLVM_BIN:-$(llvm-config-22 --bindir 2>/dev/null || echo /usr/bin)}:$PATH

)sh";

std::string addSchedule(const Rebuilt &rebuilt, Files &files) {
  std::vector<std::string> libraries;
  files["payload.mlir"] = rebuilt.sources.at(0).text;
  for (std::size_t i = 1; i < rebuilt.sources.size(); ++i) {
    libraries.push_back(i == 1 ? "schedule.mlir" : fmt::format("library-{}.mlir", i - 1));
    files[libraries.back()] = rebuilt.sources[i].text;
  }
  if (rebuilt.needsOurOps()) {
    if (const std::string *scheduled = rebuilt.find("scheduled"))
      files["scheduled.mlir"] = *scheduled;
    return fmt::format(
        "# The schedule has tiletune's own ops, which stock mlir-opt lacks.\n"
        "if command -v tune-compile >/dev/null; then\n"
        "  tune-compile payload.mlir {} --target {} --emit scheduled >scheduled.mlir\n"
        "else\n  echo 'tune-compile is not on the PATH, so the schedule is not applied again' "
        ">&2\nfi\n",
        fmt::join(libraries, " "), nameOf(rebuilt.machine.target));
  }
  if (rebuilt.sourcesHaveOurOps()) {
    files["resolved.mlir"] = *rebuilt.find("resolved");
    return "# resolved.mlir has the payload and the part of the schedule that this trial runs.\n"
           "mlir-opt resolved.mlir --transform-interpreter=debug-payload-root-tag=payload \\\n"
           "  -o scheduled.mlir\n";
  }
  const bool hasSchedule =
      !libraries.empty() || files["payload.mlir"].find("transform.") != std::string::npos;
  return fmt::format(
      "mlir-opt payload.mlir{}{}{} -o scheduled.mlir\n",
      libraries.empty() ? "" : " \\\n  --transform-preload-library=transform-library-paths=",
      fmt::join(libraries, ","), hasSchedule ? " \\\n  --transform-interpreter" : "");
}

/// The pipeline that was running last, on the input that it had.
std::string addLastPipeline(const Rebuilt &rebuilt, Files &files) {
  constexpr std::string_view prefix = "passes ";
  if (rebuilt.snapshots.empty() || !rebuilt.snapshots.back().stage.starts_with(prefix))
    return "";
  const Snapshot &last = rebuilt.snapshots.back();
  files["before-passes.mlir"] = last.text;
  const std::string ours = last.stage.substr(prefix.size());
  const std::string stock = std::regex_replace(ours, std::regex(",tiletune-[a-z-]+"), "");
  return fmt::format(
      "\n# The last passes that ran{}.\nmlir-opt before-passes.mlir -o after-passes.mlir \\\n"
      "  --pass-pipeline='builtin.module({})'\n",
      stock == ours ? "" : ", less tiletune's own",
      last.text.starts_with("gpu.module") ? "gpu.module(" + stock + ")" : stock);
}

std::string addCodeGeneration(const Rebuilt &rebuilt, Files &files) {
  const bool cuda = rebuilt.machine.target == Target::Cuda;
  for (const auto &[stage, name] : {std::pair("bufferized", "bufferized.mlir"),
                                    {"lowered", "lowered.mlir"},
                                    {"llvm", "kernel.ll"},
                                    {"asm", cuda ? "kernel.ptx" : "kernel.s"}})
    if (const std::string *text = rebuilt.find(stage))
      files[name] = *text;
  if (!files.contains("kernel.ll"))
    return "";
  // The name comes from a database, and goes into a script.
  const std::string arch = std::regex_replace(rebuilt.machine.arch, std::regex("[^-\\w.]"), "");
  return fmt::format("\n# From the optimized IR that tiletune's lowering gave.\n"
                     "llc -O3 -mcpu={} kernel.ll -o stock.{}\n",
                     arch, cuda ? "ptx" : "s");
}

} // namespace

Files reproFiles(const Rebuilt &rebuilt, const std::string &account) {
  Files files;
  std::string script = scriptStart + addSchedule(rebuilt, files);
  if (rebuilt.failure && rebuilt.failure->stage == "lower")
    script += addLastPipeline(rebuilt, files);
  script += addCodeGeneration(rebuilt, files);
  files["run.sh"] = script;
  files["README.txt"] = account + "\nrun.sh applies the schedule, with every choice made, using " +
                        (rebuilt.needsOurOps() ? "tune-compile" : "stock mlir-opt") +
                        ".\n"
                        "Any other files are the stages that tiletune went through after that.\n";
  return files;
}

} // namespace tiletune
