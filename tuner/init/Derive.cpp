#include "tuner/init/Derive.h"

#include "core/Error.h"
#include "core/io/JsonReader.h"
#include "core/process/Worker.h"
#include "tuner/init/Plan.h"
#include "tuner/space/MlirText.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_init {
namespace {

/// Each kernel of a payload that is larger holds its weights, so few such kernels should be built.
constexpr std::size_t largePayloadBytes = std::size_t{1} << 20;

PayloadOutline readOutline(const Source &source, const std::string &entry,
                           const std::vector<ArgumentSpec> &arguments) {
  if (const std::size_t hole = maskOf(source).find("${"); hole != std::string::npos)
    throw InputError(placeIn(source, hole) + ": a space can be derived only for plain MLIR; put a "
                                             "value here, or name this file in a space file");
  const Reply reply =
      Worker(workerCommand("tune-compile"))
          .call(Compile{Compile::Mode::Outline, {source}, entry, arguments}, {Seconds(300)});
  if (const auto *end = std::get_if<WorkerEnd>(&reply))
    throw InputError(fmt::format("{}: reading it, the compiler {}", source.name, end->description));
  if (const auto *failure = std::get_if<CompileFailure>(&std::get<Message>(reply))) {
    const Diagnostic &error = failure->diagnostics.at(0);
    throw InputError(
        fmt::format("{}:{}:{}: {}", source.name, error.line, error.column, error.message));
  }
  return parseOutline(std::get<Compiled>(std::get<Message>(reply)).facts);
}

} // namespace

DerivedSpace deriveSpace(const std::filesystem::path &payload, const std::string &entry) {
  return deriveSpace(readMlirFile(payload), entry, {});
}

DerivedSpace deriveSpace(Source payload, const std::string &entry,
                         const std::vector<ArgumentSpec> &arguments) {
  const std::filesystem::path path = payload.name;
  SpacePlan plan{readOutline(payload, entry, arguments)};
  plan.nests = planNests(plan.outline);
  const std::vector<FusionGroup> &groups = plan.outline.groups;
  plan.tunesGroupsApart =
      plan.nests.empty() && !groups.empty() &&
      (groups.size() > 1 || groups[0].count > 1 || payload.text.size() > largePayloadBytes);
  const std::string stem = path.stem();
  DerivedSpace space{writeSpace(plan, path.filename(), stem, entry),
                     {{stem + ".cpu.mlir", writeSchedule(plan, Target::Cpu)},
                      {stem + ".cuda.mlir", writeSchedule(plan, Target::Cuda)}},
                     groups.empty() && plan.nests.empty()};
  space.texts[path.filename()] = std::move(payload.text);
  return space;
}

SpaceSource loadSpace(const std::filesystem::path &path) {
  if (!isPayloadName(path))
    return {path, readSpaceJson(path)};
  DerivedSpace space = deriveSpace(path, "");
  return {path, parseSpaceJson(space.json, path.string()), std::move(space.texts)};
}

} // namespace tiletune::inline tuner_init
