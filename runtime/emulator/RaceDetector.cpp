#include "runtime/emulator/RaceDetector.h"

namespace tiletune::inline runtime_emulator {

std::optional<RaceDetector::Scope> RaceDetector::unordered(const Record &record,
                                                           const Accessor &by) const {
  if (record.block == 0 || (perBlock && record.block != by.block))
    return std::nullopt;
  if (record.block != by.block || record.scope == Scope::Grid)
    return Scope::Grid;
  if (record.time < by.blockSyncedAt)
    return std::nullopt;
  if (record.thread / warpSize != by.thread / warpSize || record.scope == Scope::Block)
    return Scope::Block;
  // Of several lanes only the last is known. If `by` has synchronized with that one, it is
  // taken to have synchronized with them all.
  if (record.time < (*by.laneSyncedAt)[record.thread % warpSize] ||
      (record.thread == by.thread && record.scope == Scope::Thread))
    return std::nullopt;
  return Scope::Warp;
}

std::optional<RaceDetector::Conflict> RaceDetector::access(std::size_t granule, AccessKind kind,
                                                           const Accessor &by) {
  std::unique_ptr<Page> &page = pages[granule / pageCells];
  if (!page) {
    page = std::make_unique<Page>();
    allocated += pageCells;
  }
  auto &[writer, reader] = (*page)[granule % pageCells];
  const std::optional<Scope> fromWriter = unordered(writer, by);
  const std::optional<Scope> fromReader = unordered(reader, by);
  const bool atomic = kind == AccessKind::Atomic;
  if (kind == AccessKind::Read) {
    // Several threads may each write the same value and read it back.
    const bool ownWrite = writer.block == by.block && writer.thread == by.thread && !writer.atomic;
    if (fromWriter && !ownWrite)
      return Conflict{writer.block, writer.thread, true};
    reader = {by.block, by.time, by.thread, fromReader.value_or(Scope::Thread)};
    return std::nullopt;
  }
  if (fromWriter && (atomic != writer.atomic || kind == AccessKind::Write))
    return Conflict{writer.block, writer.thread, true};
  if (fromReader && kind != AccessKind::SameValueWrite)
    return Conflict{reader.block, reader.thread, false};
  written += writer.block == 0 ? 1 : 0;
  writer = {by.block, by.time, by.thread, fromWriter.value_or(Scope::Thread), atomic};
  return std::nullopt;
}

std::size_t RaceDetector::nextWritten(std::size_t granule) const {
  while (granule / pageCells < pages.size() && !wasWritten(granule))
    granule += pages[granule / pageCells] ? 1 : pageCells - (granule % pageCells);
  return granule;
}

} // namespace tiletune::inline runtime_emulator
