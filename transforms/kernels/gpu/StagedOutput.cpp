#include "transforms/kernels/gpu/StagedOutput.h"

#include "transforms/kernels/gpu/Warpgroups.h"

namespace tiletune::kernels {
namespace {

TmaMatrices outputOf(const Contraction &contraction) {
  return matricesOf(contraction.computation, contraction.computation.output,
                    contraction.n.loops.back(), contraction.m.loops.back());
}

} // namespace

bool StagedOutput::suits(const Contraction &contraction, std::int64_t columns) {
  const Access &output = contraction.computation.output;
  const TmaMatrices matrices = outputOf(contraction);
  const std::int64_t size = matrices.elementBytes();
  return (!output.fused || output.fusedValue) && output.bounds.empty() &&
         output.stride(contraction.n.loops.back()) == 1 && (size == 2 || size == 4) &&
         columns * size % 128 == 0 && matrices.suitsTma();
}

StagedOutput::StagedOutput(Emitter &emit, const Contraction &contraction)
    : emit(emit), contraction(contraction),
      panelColumns(128 / outputOf(contraction).elementBytes()),
      staging(emit, outputOf(contraction), wgmmaRows, panelColumns) {}

void StagedOutput::wait(const Index &member, int storesLeft) const {
  emit.when(emit.within(member, 1), [&] {
    emit.assembly("cp.async.bulk.wait_group.read " + llvm::Twine(storesLeft) + ";");
  });
}

/// stmatrix takes 16 rows and columns, to the halves of whose rows the lanes point.
void StagedOutput::fill(const Index &panel, OutputTile::Places places, const Values &values,
                        const Index &member) const {
  const bool isWide = panelColumns == 32;
  const Index row = (member / warpSize * 16) + (member % 16);
  for (std::size_t i = 0; i < values.size(); i += isWide ? 1 : 4) {
    const auto column = static_cast<std::int64_t>(4 * i);
    Values operands = {emit.valueOf(
        panel + (isWide ? staging.offsetOf(places[i].row, places[i].column)
                        : staging.offsetOf(row, (member % warpSize / 16 * 8) + column)))};
    for (const Value value : ArrayRef(values).slice(i, isWide ? 1 : 4))
      llvm::append_range(operands, emit.wordsOf(value));
    emit.assembly(isWide ? "st.shared.v2.b32 [$0], {$1, $2};"
                         : "stmatrix.sync.aligned.m8n8.x4.shared.b16 [$0], {$1, $2, $3, $4};",
                  operands);
  }
}

void StagedOutput::store(OutputTile &tile, const Task &task, OutputTile::Places places,
                         ArrayRef<Value> pairs, const Index &address, const Index &consumer,
                         const Index &member) {
  const std::int64_t perPanel = panelColumns / 4;
  const std::int64_t panels = std::ssize(places) / perPanel;
  const unsigned rowLoop = contraction.m.loops.back();
  const unsigned columnLoop = contraction.n.loops.back();
  for (std::int64_t i = 0; i < panels; ++i) {
    const Values values =
        tile.finished(places.slice(i * perPanel, perPanel), pairs.slice(i * perPanel, perPanel));
    const Index panel = address + (i % 2 * panelBytes);
    // After an odd number of panels, the first is also the one that was stored last.
    wait(member, i == 0 && panels % 2 == 1 ? 0 : 1);
    meetInWarpgroup(emit, consumer);
    fill(panel, places, values, member);
    emit.assembly("fence.proxy.async.shared::cta;");
    meetInWarpgroup(emit, consumer);
    emit.when(emit.within(member, 1), [&] {
      const Point point = shifted(shifted(task.batch, rowLoop, task.firstRow), columnLoop,
                                  task.firstColumn + (i * panelColumns));
      staging.store(panel, cornerOf(contraction.computation.output, point, columnLoop, rowLoop));
      emit.assembly("cp.async.bulk.commit_group;");
    });
  }
}

} // namespace tiletune::kernels
