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

std::string writeSequence(const FusionGroup &group, const GroupPlan &plan) {
  return fmt::format(R"(  // {}{}
  transform.named_sequence @{}(%group: !op {{transform.consumed}}) {{
    transform.tiletune.{} %group {{
      {}
    }} : !op
    transform.yield
  }}

)",
                     group.description,
                     group.count > 1 ? fmt::format(", {} times", group.count) : "", group.name,
                     plan.op, fmt::join(plan.attributes, ",\n      "));
}

std::string writeNests(const SpacePlan &plan, Target target) {
  if (plan.nests.empty())
    return "";
  const std::size_t count = plan.outline.nests.size();
  std::string text = fmt::format(R"(
    // These ops belong to no group. Each is cut into tiles, and each tile into vectors.
    %functions = transform.structured.match ops{{["func.func"]}} attributes {{sym_name = "{}"}} in %root : (!op) -> !op
    %all = transform.structured.match interface{{LinalgOp}} in %functions : (!op) -> !op
    %ops:{} = transform.split_handle %all : (!op) -> {}
)",
                                 plan.outline.entry, count, typesOf(count));
  for (const NestPlan &nest : plan.nests)
    text += NestWriter(nest, target).write();
  return text;
}

} // namespace

std::string writeSchedule(const SpacePlan &plan, Target target) {
  std::string sequences;
  // Other sizes might make other groups equal.
  std::string body = fmt::format("    %groups = transform.tiletune.fuse %root{} : (!op) -> !op\n",
                                 plan.outline.names.empty() ? "" : " {shares_functions = false}");
  for (const FusionGroup &group : plan.outline.groups) {
    sequences += writeSequence(group, plan.planOf(group, target));
    body += fmt::format(R"(    %{0} = transform.structured.match ops{{["func.func"]}}
      attributes {{sym_name = "{0}", tiletune.group = "{1}"}} in %root : (!op) -> !op
    transform.include @{0} failures(propagate) (%{0}) : (!op) -> ()
)",
                        group.name, nameOf(group.rule));
  }
  if (plan.mayStream(target))
    body += "    transform.tiletune.defer_passes \"${'tiletune-stream-stores' if streaming else "
            "''}\"\n      for %root : !op\n";
  return fmt::format(
      R"(// transform.tiletune.fuse moves each fusion group of the payload into a function, and the sequence
// of the same name turns that into one kernel. tiletune bufferizes and lowers what is left.
!op = !transform.any_op

module attributes {{transform.with_named_sequence}} {{
{}  transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
{}{}    transform.yield
  }}
}}
)",
      sequences, body, writeNests(plan, target));
}

} // namespace tiletune::inline tuner_init
