#include "transforms/targets/cuda/Ptxas.h"

#include "core/Error.h"
#include "core/Text.h"
#include "core/process/Process.h"

#include <fmt/format.h>

#include <csignal>
#include <regex>
#include <set>
#include <sstream>
#include <sys/mman.h>
#include <unistd.h>

namespace tiletune::inline transforms_targets_cuda {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

fs::path privateFolder() { return programFolder().parent_path() / "libexec" / "tiletune"; }

/// Where a Toolkit's programs may be, in the order of preference.
std::vector<fs::path> toolFolders() {
  std::vector<fs::path> folders = {privateFolder()};
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const std::optional<std::string> toolkit = environmentVariable(variable))
      folders.push_back(fs::path(*toolkit) / "bin");
  std::istringstream searchPath(environmentVariable("PATH").value_or(""));
  for (std::string folder; std::getline(searchPath, folder, ':');)
    if (!folder.empty())
      folders.emplace_back(folder);
  folders.emplace_back("/usr/local/cuda/bin");
  // scripts/setup.sh fetches this one.
  const std::string home = environmentVariable("HOME").value_or("/nonexistent");
  folders.emplace_back(environmentVariable("XDG_CACHE_HOME").value_or(home + "/.cache") +
                       "/tiletune/cuda/bin");
  return folders;
}

bool isProgram(const fs::path &path) { return access(path.c_str(), X_OK) == 0; }

fs::path findPtxas() {
  if (const std::optional<std::string> chosen = environmentVariable("TUNE_PTXAS")) {
    if (!isProgram(*chosen))
      throw EnvironmentError("TUNE_PTXAS names " + *chosen + ", which is not a program; " +
                             toolkitAdvice);
    return *chosen;
  }
  for (const fs::path &folder : toolFolders())
    if (isProgram(folder / "ptxas"))
      return fs::canonical(folder / "ptxas");
  throw EnvironmentError(std::string("ptxas was not found; ") + toolkitAdvice);
}

/// A file in memory that a child inherits. Nothing is left behind, however the processes end.
class MemoryFile {
public:
  MemoryFile() : file(memfd_create("tiletune", 0)) {
    if (!file.isOpen())
      throwSystemError("cannot make a file for ptxas");
  }

  std::string path() const { return fmt::format("/proc/self/fd/{}", file.get()); }

  void write(std::string_view bytes) const {
    if (!file.writeAll(bytes))
      throwSystemError("cannot write a file for ptxas");
  }

  std::string read() {
    std::string bytes;
    while (file.readInto(bytes))
      ;
    return bytes;
  }

private:
  Descriptor file;
};

int numberIn(const std::string &text, const char *pattern) {
  std::smatch match;
  return std::regex_search(text, match, std::regex(pattern)) ? std::stoi(match[1]) : 0;
}

void readResources(const std::string &report, Launch &launch) {
  const std::string heading = "Compiling entry function '";
  const std::size_t start = report.find(heading + launch.function + "'");
  if (start == std::string::npos)
    return;
  const std::string section = report.substr(start, report.find(heading, start + 1) - start);
  launch.registers = numberIn(section, R"(Used (\d+) registers)");
  launch.spillBytes = numberIn(section, R"((\d+) bytes spill stores)");
  launch.staticSharedBytes = numberIn(section, R"((\d+) bytes smem)");
}

void readWidths(const std::string &ptx, Launch &launch) {
  static const std::regex access(
      R"((ld|st)\.(?:\w+\.)?global[\w.:]*?(?:\.v(\d))?\.[bsuf](\d+)\s|cp\.async\.c[ag]\.[^;]*\], (\d+))");
  const std::size_t start = std::min(ptx.find(".entry " + launch.function + "("), ptx.size());
  std::istringstream lines(ptx.substr(start, ptx.find(".entry ", start + 1) - start));
  std::set<int> loads;
  std::set<int> stores;
  std::smatch match;
  for (std::string line; std::getline(lines, line);) {
    if (line.find("global") == std::string::npos || !std::regex_search(line, match, access))
      continue;
    const int lanes = match[2].matched ? std::stoi(match[2]) : 1;
    (match[1] == "st" ? stores : loads)
        .insert(match[4].matched ? 8 * std::stoi(match[4]) : lanes * std::stoi(match[3]));
  }
  launch.loadBits.assign(loads.begin(), loads.end());
  launch.storeBits.assign(stores.begin(), stores.end());
}

/// ptxas reports as mere information that it has serialized wgmma operations, or ignored
/// setmaxnreg.
void reportRemarks(const std::string &report,
                   const std::function<void(const std::string &)> &warn) {
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);)
    if (const std::size_t code = line.find("(C75"); code != std::string::npos)
      warn("ptxas: " + abbreviate(line.substr(code), 300));
}

/// Tells a candidate's fault from the machine's: only complaints about the PTX are the candidate's.
Failure explain(const ProcessResult &result) {
  std::istringstream lines(result.errors);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t colon = line.find(" : ");
    if (colon == std::string::npos || line.substr(0, colon).find("error") == std::string::npos)
      continue;
    const std::string message = "ptxas: " + abbreviate(trim(line.substr(colon + 3)), 500);
    const bool limit = message.find("too much") != std::string::npos;
    return {limit ? Status::OverLimit : Status::CompileError, "assemble", message};
  }
  for (const char *complaint : {"Unresolved extern", "Parsing error", "Register allocation failed"})
    if (result.errors.find(complaint) != std::string::npos)
      return {Status::CompileError, "assemble", abbreviate(trim(result.errors), 500)};
  if (result.status.signal == SIGSEGV || result.status.signal == SIGABRT)
    return {Status::Crashed, "assemble", "ptxas died of " + result.status.describe()};
  throw EnvironmentError(fmt::format("ptxas failed ({}): {}", result.status.describe(),
                                     abbreviate(trim(result.errors), 500)));
}

} // namespace

void describePtxas(Toolchain &toolchain) {
  toolchain.ptxasPath = findPtxas();
  const ProcessResult result = runCommand({toolchain.ptxasPath, "--version"}, 60s);
  if (!result.status.succeeded())
    throw EnvironmentError(toolchain.ptxasPath +
                           " does not run: " + abbreviate(trim(result.errors), 300));
  std::smatch match;
  if (!std::regex_search(result.output, match, std::regex(R"(V((\d+)\.(\d+)\.\d+))")) ||
      std::stoi(match[2]) < 12)
    throw EnvironmentError(toolchain.ptxasPath + " is not the ptxas of CUDA 12 or later; " +
                           toolkitAdvice);
  toolchain.versions += ", ptxas " + match[1].str();
  toolchain.cudaVersion = (std::stoi(match[2]) * 1000) + (std::stoi(match[3]) * 10);
}

std::optional<Failure> assemblePtx(const std::string &ptx, const std::string &arch, Kernel &kernel,
                                   const std::function<void(const std::string &)> &warn) {
  const MemoryFile input;
  MemoryFile output;
  input.write(ptx);
  // `tune` keeps the deadline, and kills ptxas together with this worker.
  const ProcessResult result = runCommand(
      {findPtxas(), "-arch=" + arch, "-O3", "-v", input.path(), "-o", output.path()}, 24h);
  // As when a job is preempted. `tune` then gives the candidate to another worker.
  if (result.status.killedFromOutside())
    std::raise(result.status.signal);
  if (!result.status.succeeded())
    return explain(result);
  kernel.code = output.read();
  reportRemarks(result.errors, warn);
  for (Launch &launch : kernel.launches) {
    readResources(result.errors, launch);
    readWidths(ptx, launch);
  }
  return std::nullopt;
}

std::optional<fs::path> findLibdevice() {
  // The ptxas in use may be a wrapper script, with no Toolkit around it.
  std::vector<fs::path> folders = toolFolders();
  folders.insert(folders.begin(), findPtxas().parent_path());
  for (const fs::path &folder : folders)
    // As NVIDIA lays it out, as Debian and Ubuntu do, and as the bundle does.
    for (const char *place : {"../nvvm/libdevice", "../lib/nvidia-cuda-toolkit/libdevice", "."}) {
      fs::path file = (folder / place / "libdevice.10.bc").lexically_normal();
      if (access(file.c_str(), R_OK) == 0)
        return file;
    }
  return std::nullopt;
}

} // namespace tiletune::inline transforms_targets_cuda
