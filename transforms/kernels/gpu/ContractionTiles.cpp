#include "transforms/kernels/gpu/ContractionTiles.h"

namespace tiletune::kernels {

Point groupedTile(Emitter &emit, const Index &row, const Index &column, std::int64_t rows,
                  std::int64_t columns, std::int64_t group) {
  group = std::min(group, rows);
  if (group == 1 || columns == 1)
    return {row, column};
  const Index top = row / group * group;
  const Index position = (row % group * columns) + column;
  const std::int64_t rest = rows % group;
  if (rest == 0)
    return {top + (position % group), position / group};
  const Value isFull = emit.within(row, rows - rest);
  const Index down = emit.pick(isFull, position % group, position % rest);
  return {top + down, emit.pick(isFull, position / group, position / rest)};
}

OutputTile::OutputTile(Emitter &emit, const Contraction &contraction, const LoopGroup &rows,
                       ArrayRef<std::int64_t> tiles, Task task)
    : emit(emit), contraction(contraction), rows(rows), rowsOverhang(rows.size() % tiles[0] != 0),
      task(std::move(task)) {
  if (contraction.n.size() % tiles[1] != 0)
    limits.push_back(contraction.computation.boundOf(contraction.n.loops.back()));
}

Lanes OutputTile::lanesFor(Places places) const {
  const unsigned loop = contraction.n.loops.back();
  return {loop, contraction.n.size() == 1
                    ? 1
                    : alignedWidth(contraction.computation.output, loop, places.front().width)};
}

void OutputTile::addPieces(const WarpProduct::Place &place, Value accumulator, const Lanes &lanes,
                           llvm::SmallVectorImpl<Piece> &pieces) {
  const Access &initial = contraction.computation.initial;
  Edges edges{limits};
  if (rowsOverhang)
    edges.active = emit.within(task.firstRow + place.row, rows.size());
  for (std::int64_t first = 0; first < place.width; first += lanes.width) {
    const Point point = shifted(rows.at(task.batch, task.firstRow + place.row), lanes.loop,
                                task.firstColumn + place.column + first);
    Value total = emit.slice(accumulator, accumulator, first, lanes.width);
    if (initial.source)
      total = emit.add(read(emit, initial, point, lanes, edges), total);
    pieces.push_back({point, edges, total});
  }
}

/// Several reads of the output are started before the first write, which they could not pass.
void OutputTile::store(Places places, ArrayRef<Value> accumulators) {
  const Lanes lanes = lanesFor(places);
  SmallVector<Piece, 8> pieces;
  for (auto [i, place] : llvm::enumerate(places)) {
    addPieces(place, accumulators[i], lanes, pieces);
    if (pieces.size() < 8 && i + 1 < places.size())
      continue;
    for (const Piece &piece : pieces)
      finish(emit, contraction.computation, piece.total, piece.point, lanes, piece.edges);
    pieces.clear();
  }
}

Values OutputTile::finished(Places places, ArrayRef<Value> accumulators) {
  const Lanes lanes{contraction.n.loops.back(), places.front().width};
  SmallVector<Piece, 8> pieces;
  for (auto [place, accumulator] : llvm::zip_equal(places, accumulators))
    addPieces(place, accumulator, lanes, pieces);
  Values values;
  for (const Piece &piece : pieces)
    values.push_back(
        finishedValue(emit, contraction.computation, piece.total, piece.point, lanes, piece.edges));
  return values;
}

} // namespace tiletune::kernels
