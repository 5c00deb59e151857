#include "core/TargetTable.h"
#include "tuner/init/Plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace tiletune::inline tuner_init {
namespace {

using Sizes = std::vector<std::string>;

std::size_t loopsIn(const Sizes &sizes) { return sizes.size() - std::ranges::count(sizes, "0"); }

std::string typesOf(std::size_t count) {
  return fmt::format("({})", fmt::join(Sizes(count, "!op"), ", "));
}

class NestWriter {
public:
  NestWriter(const NestPlan &plan, Target target)
      : plan(plan), isGpu(infoOf(target).isGpu), handle(fmt::format("%ops#{}", plan.index)) {}

  std::string write() {
    text = fmt::format("\n    // linalg.{}\n", plan.nest.name);
    const auto tile = [](const TunedLoop &loop) { return loop.tile; };
    const auto vector = [](const TunedLoop &loop) { return loop.vector; };
    const auto threads = [](const TunedLoop &loop) { return loop.tile + " // " + loop.vector; };
    forall("tile", "tile_sizes", sizes(false, "1", tile), "block");
    if (isGpu)
      forall("piece", "num_threads", sizes(false, "0", threads), "thread");
    else
      loops("piece", sizes(false, "0", vector));
    loops("step", sizes(true, "1", vector));
    text += fmt::format(
        R"(    // Where a tile is ragged or the op has no vector form, it stays a plain loop.
    transform.sequence {} : !op failures(suppress) {{
    ^bb0(%inner: !op):
      transform.structured.vectorize %inner : !op
    }}
)",
        handle);
    return text;
  }

private:
  /// For the reducing or the parallel loops: an expression for the tuned ones, `others` for the
  /// rest.
  Sizes sizes(bool reducing, const char *others,
              std::string (*expression)(const TunedLoop &)) const {
    Sizes result;
    for (std::size_t loop = 0; loop < plan.nest.extents.size(); ++loop)
      result.emplace_back(
          plan.nest.reduces[loop] == reducing && plan.nest.extents[loop] != 1 ? others : "0");
    for (const TunedLoop &loop : reducing ? plan.reducing : plan.parallel)
      result[loop.position] = "${" + expression(loop) + "}";
    return result;
  }

  std::string rename(const char *name) {
    return std::exchange(handle, fmt::format("%{}{}", name, plan.index));
  }

  void forall(const char *name, const char *keyword, const Sizes &list, const char *unit) {
    if (loopsIn(list) == 0)
      return;
    Sizes mapping;
    for (std::size_t i = loopsIn(list); i-- > 0;)
      mapping.push_back(fmt::format("#gpu.{}<linear_dim_{}>", unit, i));
    const std::string operand = rename(name);
    text += fmt::format(
        "    {0}, {0}_loop = transform.structured.tile_using_forall {1}\n      {2} [{3}]{4}\n"
        "      : (!op) -> (!op, !op)\n",
        handle, operand, keyword, fmt::join(list, ", "),
        isGpu ? fmt::format("\n      (mapping = [{}])", fmt::join(mapping, ", ")) : "");
  }

  void loops(const char *name, const Sizes &list) {
    if (loopsIn(list) == 0)
      return;
    const std::string operand = rename(name);
    text += fmt::format("    {0}, {0}_loops:{1} = transform.structured.tile_using_for {2}\n"
                        "      tile_sizes [{3}] : (!op) -> {4}\n",
                        handle, loopsIn(list), operand, fmt::join(list, ", "),
                        typesOf(loopsIn(list) + 1));
  }

  const NestPlan &plan;
  bool isGpu;
  std::string handle;
  std::string text;
};

} // namespace

std::string writeSchedule(const PayloadOutline &outline, Target target) {
  std::string body;
  for (const NestPlan &plan : planNests(outline))
    body += NestWriter(plan, target).write();
  if (!body.empty())
    body = fmt::format(
        "    %all = transform.structured.match interface{{LinalgOp}} in %root : (!op) -> !op\n"
        "    %ops:{} = transform.split_handle %all : (!op) -> {}\n{}",
        outline.nests.size(), typesOf(outline.nests.size()), body);
  if (outline.hasTensorArithmetic)
    body.insert(
        0,
        "    %functions = transform.structured.match ops{[\"func.func\"]} in %root : (!op) -> !op\n"
        "    transform.apply_registered_pass \"convert-elementwise-to-linalg\" to %functions\n"
        "      : (!op) -> !op\n");
  if (outline.hasSoftmax)
    body.insert(0, "    %softmax = transform.structured.match ops{[\"linalg.softmax\"]} in %root : "
                   "(!op) -> !op\n"
                   "    transform.structured.decompose_interface %softmax : (!op) -> !op\n");
  return fmt::format(
      R"(// {}
// tiletune bufferizes and lowers what is left.
!op = !transform.any_op

module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
{}    transform.yield
  }}
}}
)",
      infoOf(target).isGpu
          ? "Each op is a launch, with a block for each tile and a thread for each vector in it."
          : "Each op is cut into tiles, which the threads share, and each tile into vectors.",
      body);
}

} // namespace tiletune::inline tuner_init
