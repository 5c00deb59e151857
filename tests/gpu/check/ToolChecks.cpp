#include "tests/gpu/check/Checks.h"
#include "tests/gpu/check/Trials.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <sstream>

namespace tiletune {
namespace {

/// The lines of `text` that match, as the pattern's first group.
Words findAll(const std::string &text, const std::string &pattern) {
  const std::regex expression(pattern);
  std::istringstream lines(text);
  Words found;
  std::smatch match;
  for (std::string line; std::getline(lines, line);)
    if (std::regex_search(line, match, expression))
      found.push_back(match[1]);
  return found;
}

/// Some virtual machines and most users have no access to the GPU's debugger or its counters.
void requireAccess(const std::string &tool, const std::string &log) {
  const Words refusals =
      findAll(log, "(Device not supported|ERR_NVGPUCTRPERM|Failed to initialize "
                   "the profiler|Profiling is not supported|failed to connect to the CUDA driver)");
  if (!refusals.empty())
    throw Line{Verdict::NoTool, fmt::format("{} cannot use this GPU: {}", tool, refusals[0])};
}

struct Sanitized {
  TuneResult result;
  long errors = 0;
};

Sanitized runSanitizer(StepContext &step, const Case &subject, const std::string &tool) {
  const std::string logPath = step.folder / "sanitizer.log";
  // The runner expects some calls to fail, such as an allocation for which there is no room.
  Sanitized run{runUnderTool(step, subject,
                             {findTool({"compute-sanitizer"}), "--tool", tool, "--target-processes",
                              "all", "--report-api-errors", "no", "--log-file", logPath})};
  const std::string log = readFile(logPath) + run.result.command.output;
  requireAccess("compute-sanitizer", log);
  const Words counts = findAll(log, R"(SUMMARY: (\d+) (?:error|hazard))");
  if (counts.empty())
    throw Line{Verdict::Failed, "the sanitizer wrote no summary; " + run.result.command.describe()};
  for (const std::string &count : counts)
    run.errors += std::stol(count);
  return run;
}

std::string counterName(const char *what, const char *operation) {
  return fmt::format("l1tex__t_{}_pipe_lsu_mem_global_op_{}.sum", what, operation);
}

/// Over all launches in ncu's CSV, whose rows have a metric's name, its unit and its value.
double sumOf(const std::string &csv, const std::string &metric) {
  double sum = 0;
  for (std::string value : findAll(csv, '"' + metric + R"csv(","[^"]*","(\d[\d,.]*)")csv")) {
    std::erase(value, ',');
    sum += std::stod(value);
  }
  return sum;
}

} // namespace

void recordNvidiaSmi(StepContext &step) {
  const CommandResult query = step.run({findTool({"nvidia-smi"}), "-q"});
  if (!query.status.succeeded())
    throw Line{Verdict::NoTool, "nvidia-smi does not work here: " + query.describe()};
  step.report({Verdict::Measured, "in " + step.folder.filename().string() + "/1.out"});
}

void sanitize(StepContext &step, const Case &subject, const std::string &tool) {
  const auto [result, errors] = runSanitizer(step, subject, tool);
  if (errors > 0)
    throw Line{Verdict::Failed, fmt::format("{} reports {} errors", tool, errors)};
  step.report(judge(result));
}

void sanitizePlantedFault(StepContext &step, const Case &subject, const std::string &tool,
                          const std::string &fault) {
  const Case planted{
      .file = subject.file,
      .options = {"--strategy", "exhaustive", "--budget", "2", "--set", "planted=" + fault}};
  if (runSanitizer(step, planted, tool).errors == 0)
    throw Line{Verdict::Failed, "it reports nothing, so its other lines show nothing either"};
  step.report({Verdict::Passed, "it is reported"});
}

void compareCounters(StepContext &step, const Case &subject) {
  const std::string ncu = findTool({"ncu"});
  const TrialFacts emulated = requirePass(runTune(step, subject, {"check"})).trials.front();
  if (emulated.sectorsPerRequest.size() != 1)
    throw Line{Verdict::Failed, "the counters are compared only for a kernel of one launch"};
  constexpr std::array operations = {"ld", "st"};
  Words metrics;
  for (const char *operation : operations)
    metrics =
        metrics + Words{counterName("sectors", operation), counterName("requests", operation)};
  const std::string logPath = step.folder / "ncu.csv";
  const TuneResult result =
      runUnderTool(step, subject,
                   {ncu, "--target-processes", "all", "--clock-control", "none", "--kernel-name",
                    "regex:tiletune_kernel", "--csv", "--print-units", "base", "--log-file",
                    logPath, "--metrics", fmt::format("{}", fmt::join(metrics, ","))});
  const std::string csv = readFile(logPath) + result.command.output;
  requireAccess("ncu", csv);
  if (std::ranges::none_of(result.trials, &TrialFacts::passed))
    throw judge(result);

  Line line{Verdict::Passed, "sectors for each request"};
  for (std::size_t i = 0; i < operations.size(); ++i) {
    const double requests = sumOf(csv, counterName("requests", operations.at(i)));
    if (requests == 0)
      throw Line{Verdict::Failed, "ncu counted no requests; " + result.command.describe()};
    const double counted = sumOf(csv, counterName("sectors", operations.at(i))) / requests;
    const double predicted = emulated.sectorsPerRequest[0].at(i);
    line.detail += fmt::format("; {} {:.2f} by ncu and {:.2f} by the emulator",
                               i == 0 ? "loads" : "stores", counted, predicted);
    if (std::abs(counted - predicted) > 0.05 * predicted)
      line.verdict = Verdict::Failed;
  }
  step.report(line);
}

} // namespace tiletune
