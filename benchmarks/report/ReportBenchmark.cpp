// report-benchmark [STUDIES...]: times `tune best` and `tune report` with a million trials stored,
// spread over each given number of studies. Exit status 1 if a target is missed.

#include "benchmarks/report/SyntheticDatabase.h"
#include "core/Error.h"
#include "core/process/Process.h"

#include <fmt/format.h>

#include <algorithm>
#include <unistd.h>

namespace tiletune {
namespace {

namespace fs = std::filesystem;

constexpr int trials = 1'000'000;

struct ScratchFolder {
  ScratchFolder() { fs::create_directory(path); }
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path = fs::temp_directory_path() / fmt::format("report-benchmark-{}", getpid());
};

struct Timing {
  double seconds = 0; ///< The median, from starting the program to its end.
  std::string output;
};

Timing timeTune(std::vector<std::string> words, const fs::path &database, int runs) {
  words.insert(words.begin(), programFolder() / "tune");
  words.insert(words.end(), {"--db", database});
  std::vector<double> seconds;
  ProcessResult result;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    result = runCommand(words, Seconds(600));
    seconds.push_back(Seconds(std::chrono::steady_clock::now() - start).count());
    if (!result.status.succeeded())
      throw EnvironmentError(fmt::format("tune {}: {}", words[1], result.errors));
  }
  std::ranges::sort(seconds);
  return {seconds[seconds.size() / 2], result.output};
}

bool printFigure(const char *label, double value, double most, const char *unit) {
  fmt::print("  {:<18}{:>8.2f} {:<4} target under {}: {}\n", label, value, unit, most,
             value < most ? "met" : "MISSED");
  return value < most;
}

bool measure(int studies) {
  const ScratchFolder folder;
  const fs::path database = folder.path / "tune.db";
  const fs::path page = folder.path / "report.html";
  writeSyntheticDatabase(database, trials, studies);
  fmt::print("trials: {}; studies: {}; database: {} MiB\n", trials, studies,
             fs::file_size(database) >> 20U);

  bool met = printFigure("tune best", 1e3 * timeTune({"best"}, database, 21).seconds, 50, "ms");
  met &= printFigure("tune best NAME", 1e3 * timeTune({"best", "space0"}, database, 21).seconds, 50,
                     "ms");
  const Timing report = timeTune({"report", "-o", page}, database, 3);
  met &= printFigure("tune report", report.seconds, 10, "s");
  met &= printFigure("its size", static_cast<double>(fs::file_size(page)) / 0x1p20, 10, "MiB");
  const bool admits = report.output.find("thinned out") != std::string::npos;
  fmt::print("  it says what it thinned out: {}\n{}\n", admits ? "met" : "MISSED", report.output);
  return met && admits;
}

int run(const std::vector<std::string> &words) {
  bool met = true;
  for (const std::string &word : words) {
    const long studies = std::strtol(word.c_str(), nullptr, 10);
    if (studies < 1 || studies > trials)
      throw InputError(fmt::format("expected a number of studies, not '{}'", word));
    met &= measure(static_cast<int>(studies));
  }
  return met ? Success : AnswerIsNo;
}

} // namespace
} // namespace tiletune

int main(int argc, char **argv) {
  return tiletune::reportingErrors("report-benchmark", [&] {
    using Words = std::vector<std::string>;
    return tiletune::run(argc > 1 ? Words(argv + 1, argv + argc) : Words{"1", "100", "1000"});
  });
}
