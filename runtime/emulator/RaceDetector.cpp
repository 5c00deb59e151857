#include "runtime/emulator/RaceDetector.h"

namespace tiletune {

std::optional<RaceDetector::Spread> RaceDetector::unordered(const Record &record,
                                                            const Accessor &by) const {
  if (record.block == 0 || (perBlock && record.block != by.block))
    return std::nullopt;
  if (record.block != by.block || record.spread == Spread::Grid)
    return Spread::Grid;
  if (record.time < by.blockSyncedAt)
    return std::nullopt;
  if (record.thread / 32 != by.thread / 32 || record.spread == Spread::Block)
    return Spread::Block;
  // Of several lanes only the last is known. If it has been met, so are they taken to be.
  if (record.time < (*by.metLaneAt)[record.thread % 32] ||
      (record.thread == by.thread && record.spread == Spread::Thread))
    return std::nullopt;
  return Spread::Warp;
}

std::optional<RaceDetector::Conflict> RaceDetector::access(std::size_t piece, AccessKind kind,
                                                           const Accessor &by) {
  std::unique_ptr<Page> &page = pages[piece / pageCells];
  if (!page) {
    page = std::make_unique<Page>();
    allocated += pageCells;
  }
  auto &[writer, reader] = (*page)[piece % pageCells];
  const std::optional<Spread> fromWriter = unordered(writer, by);
  const std::optional<Spread> fromReader = unordered(reader, by);
  const bool atomic = kind == AccessKind::Atomic;
  if (kind == AccessKind::Read) {
    // Several threads may each write the same value and read it back.
    const bool ownWrite = writer.block == by.block && writer.thread == by.thread && !writer.atomic;
    if (fromWriter && !ownWrite)
      return Conflict{writer.block, writer.thread, true};
    reader = {by.block, by.time, by.thread, fromReader.value_or(Spread::Thread)};
    return std::nullopt;
  }
  if (fromWriter && (atomic != writer.atomic || kind == AccessKind::Write))
    return Conflict{writer.block, writer.thread, true};
  if (fromReader && kind != AccessKind::SameValueWrite)
    return Conflict{reader.block, reader.thread, false};
  written += writer.block == 0 ? 1 : 0;
  writer = {by.block, by.time, by.thread, fromWriter.value_or(Spread::Thread), atomic};
  return std::nullopt;
}

std::size_t RaceDetector::nextWritten(std::size_t piece) const {
  while (piece / pageCells < pages.size() && !wasWritten(piece))
    piece += pages[piece / pageCells] ? 1 : pageCells - (piece % pageCells);
  return piece;
}

} // namespace tiletune
