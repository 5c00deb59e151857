#include "tests/gpu/check/Step.h"

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/Text.h"

#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <unistd.h>

namespace tiletune {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::string CommandResult::describe() const {
  const std::string_view text = trim(trim(errors).empty() ? output : errors);
  return fmt::format("{}: {}", status.describe(), text.substr(text.rfind('\n') + 1));
}

StepContext::StepContext(fs::path folder, Limits limits, Words environment,
                         std::function<void(const Line &)> report)
    : folder(std::move(folder)), report(std::move(report)), limits(limits),
      environment(std::move(environment)) {
  fs::create_directories(this->folder);
}

CommandResult StepContext::run(const Words &command) {
  const std::string stem = folder / std::to_string(++commands);
  writeFile(stem + ".command", fmt::format("{}\n", fmt::join(command, " ")));
  // The output goes straight to files, where it stays if the command is cut off.
  Process process(Words{"/bin/sh", "-c", R"(exec env "$@" </dev/null >"$0.out" 2>"$0.err")", stem} +
                  environment + command);
  const ExitStatus status = await(process);
  return {status, readFile(stem + ".out"), readFile(stem + ".err")};
}

ExitStatus StepContext::await(Process &process) const {
  while (!interruptRequested() && steadyNow() < std::min(limits.own, limits.deadline))
    if (const std::optional<ExitStatus> status = process.wait(50ms);
        status && !interruptRequested())
      return *status;
  if (!process.wait(0s))
    kill(-process.id(), SIGTERM);
  process.wait(2s);
  if (interruptRequested())
    throw Line{Verdict::Unfinished, "cut off by a signal"};
  if (limits.deadline < limits.own)
    throw Line{Verdict::Unfinished, "cut off by the deadline"};
  throw Line{Verdict::Failed, "it did not end within its own time limit"};
}

CommandResult StepContext::require(const Words &command) {
  CommandResult result = run(command);
  if (!result.status.succeeded())
    throw Line{Verdict::Failed,
               fmt::format("{}: {}", fs::path(command[0]).filename().string(), result.describe())};
  return result;
}

std::string program(const std::string &name) { return programFolder() / name; }

std::string findTool(const Words &names) {
  const std::string folders = environmentVariable("PATH").value_or("") + ":" +
                              environmentVariable("CUDA_HOME").value_or("/usr/local/cuda") + "/bin";
  for (const std::string &name : names) {
    std::istringstream list(folders);
    for (std::string folder; std::getline(list, folder, ':');)
      if (const fs::path path = fs::path(folder) / name;
          !folder.empty() && access(path.c_str(), X_OK) == 0 && !fs::is_directory(path))
        return path;
  }
  throw Line{Verdict::NoTool, names[0] + " was not found"};
}

std::string readFile(const fs::path &path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void writeFile(const fs::path &path, const std::string &text) {
  if (!(std::ofstream(path) << text << std::flush))
    throwSystemError("cannot write " + path.string());
}

} // namespace tiletune
