#include "core/Json.h"
#include "core/TargetTable.h"
#include "tuner/init/Plan.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace tiletune::inline tuner_init {
namespace {

using Lines = std::vector<std::string>;

std::int64_t largestDivisor(std::int64_t number, std::int64_t most) {
  while (number % most != 0)
    --most;
  return most;
}

/// The divisors of `extent`, and where it has few, some sizes that leave a ragged last tile.
std::string sizesUpTo(std::int64_t largest, std::int64_t extent) {
  std::string sizes = fmt::format("divisors({})", extent);
  if (largest < extent)
    sizes = fmt::format("[t for t in {} if t <= {}]", sizes, largest);
  if (extent > 32 && extent % 32 != 0)
    sizes += extent > 128 ? " + [32, 128]" : " + [32]";
  return sizes;
}

std::string block(const char *key, const char *brackets, const Lines &lines,
                  const std::string &indent) {
  const std::string inner = "\n" + indent + "  ";
  return fmt::format("{}\"{}\": {}{}{}{}{}", indent, key, brackets[0], lines.empty() ? "" : inner,
                     fmt::join(lines, "," + inner), lines.empty() ? "" : "\n" + indent,
                     brackets[1]);
}

/// One target's parameters, constraints and default.
class TargetWriter {
public:
  TargetWriter(const SpacePlan &plan, Target target) : isGpu(infoOf(target).isGpu) {
    for (const FusionGroup &group : plan.outline.groups)
      add(plan.planOf(group, target));
    for (const NestPlan &nest : plan.nests)
      add(nest);
    if (plan.mayStream(target))
      add(GroupPlan{.parameters = {{"streaming", "[false, true]", "false"}}});
  }

  void add(const GroupPlan &plan) {
    for (const auto &[name, values, usual] : plan.parameters) {
      parameters.push_back(fmt::format(R"("{}": {})", name, values));
      defaults.push_back(fmt::format(R"("{}": {})", name, usual));
    }
    for (const std::string &constraint : plan.constraints)
      constraints.push_back(dumpJson(constraint));
  }

  void add(const NestPlan &plan) {
    Lines threads;
    Lines lanes;
    std::int64_t threadsLeft = 256;
    for (auto loop = plan.parallel.rbegin(); loop != plan.parallel.rend(); ++loop) {
      threadsLeft /= addParallel(plan, *loop, isGpu ? threadsLeft : 256);
      constraints.push_back(fmt::format("\"{} % {} == 0\"", loop->tile, loop->vector));
      threads.push_back(fmt::format("({} // {})", loop->tile, loop->vector));
      lanes.push_back(loop->vector);
    }
    for (const TunedLoop &loop : plan.reducing) {
      const bool contiguous =
          std::cmp_equal(plan.nest.innermost, loop.position) && plan.parallel.size() < 2;
      addParameter(loop.vector, fmt::format("[v for v in divisors({}) if v <= 16]", loop.extent),
                   contiguous ? largestDivisor(loop.extent, 8) : 1);
      lanes.push_back(loop.vector);
    }
    if (lanes.size() > 1)
      constraints.push_back(fmt::format("\"{} <= {}\"", fmt::join(lanes, " * "), isGpu ? 64 : 128));
    if (isGpu && !threads.empty())
      constraints.push_back(fmt::format("\"{} <= 1024\"", fmt::join(threads, " * ")));
  }

  std::string write(const std::string &schedule, const std::string &indent) const {
    return fmt::format("{}\"schedule\": {},\n{},\n{},\n{}", indent, dumpJson(schedule),
                       block("parameters", "{}", parameters, indent),
                       block("constraints", "[]", constraints, indent),
                       block("default", "{}", defaults, indent));
  }

private:
  /// Adds a loop's two parameters. Returns the number of vectors in its default tile.
  std::int64_t addParallel(const NestPlan &plan, const TunedLoop &loop, std::int64_t mostVectors) {
    const bool last = &loop == &plan.parallel.back();
    const bool alone = plan.parallel.size() == 1;
    const std::int64_t most = std::min<std::int64_t>(alone ? 256 : 64, mostVectors);
    std::int64_t tile = largestDivisor(loop.extent, most);
    if (tile < 8 && loop.extent > 32 && most >= 32)
      tile = 32;
    const std::int64_t width = isGpu ? 4 : 16;
    const std::int64_t rows = isGpu ? 2 : 4;
    const std::int64_t vector =
        largestDivisor(tile, last && (!alone || plan.reducing.empty()) ? width : rows);
    const std::int64_t widest = std::min<std::int64_t>(loop.extent, last && !isGpu ? 32 : 8);
    addParameter(loop.tile,
                 sizesUpTo(std::min<std::int64_t>(loop.extent, alone ? 4096 : 256), loop.extent),
                 tile);
    addParameter(loop.vector, fmt::format("range(1, {})", widest + 1), vector);
    return tile / vector;
  }

  void addParameter(const std::string &name, const std::string &values, std::int64_t usual) {
    parameters.push_back(fmt::format(R"("{}": "{}")", name, values));
    defaults.push_back(fmt::format(R"("{}": {})", name, usual));
  }

  bool isGpu;
  Lines parameters;
  Lines constraints;
  Lines defaults;
};

std::string writeArguments(const PayloadOutline &outline) {
  Lines lines;
  for (auto [position, shape] : outline.openArguments) {
    for (std::string &size : shape)
      size = size.find_first_not_of("0123456789") == std::string::npos ? size : dumpJson(size);
    lines.push_back(shape.empty() ? fmt::format(R"("{}": {{"value": 1}})", position)
                                  : fmt::format(R"("{}": {{"shape": [{}]}})", position,
                                                fmt::join(shape, ", ")));
  }
  if (lines.empty())
    return "";
  Lines sizes;
  for (const auto &[name, guess] : outline.names)
    sizes.push_back(fmt::format(R"("{}": {})", name, guess));
  return fmt::format(
      "  // The payload leaves these open. They are guesses: put in the values to tune "
      "for.\n{}{},\n",
      sizes.empty() ? "" : fmt::format("  \"problems\": [{{{}}}],\n", fmt::join(sizes, ", ")),
      block("arguments", "{}", lines, "  "));
}

std::string writeGroups(const SpacePlan &plan) {
  if (!plan.tunesGroupsApart)
    return "";
  Lines names;
  for (const FusionGroup &group : plan.outline.groups)
    names.push_back(dumpJson(group.name));
  return fmt::format("  // Each of these is tuned by itself, with the parameters that start with "
                     "its name.\n  \"groups\": [{}],\n",
                     fmt::join(names, ", "));
}

} // namespace

std::string writeSpace(const SpacePlan &plan, const std::string &payloadName,
                       const std::string &stem, const std::string &entry) {
  return fmt::format(
      R"(// The parameters are the attributes of the kernel ops in the schedules, which the manual's page on
// automatic scheduling describes.
{{
  "payload": {},
{}{}{}
  // For CUDA. The default runs first, and gains are measured from it.
{},

  // On the CPU these take the place of the keys above.
  "targets": {{
    "cpu": {{
{}
    }}
  }}
}}
)",
      dumpJson(payloadName), entry.empty() ? "" : "  \"entry\": " + dumpJson(entry) + ",\n",
      writeArguments(plan.outline), writeGroups(plan),
      TargetWriter(plan, Target::Cuda).write(stem + ".cuda.mlir", "  "),
      TargetWriter(plan, Target::Cpu).write(stem + ".cpu.mlir", "      "));
}

} // namespace tiletune::inline tuner_init
