#include "runtime/emulator/machine/RaceDetector.h"

namespace tiletune::inline runtime_emulator_machine {

inline bool RaceDetector::isOfOtherCluster(const Record &record, const Accessor &by) const {
  return !perCluster && record.cluster != 0 &&
         (record.cluster != by.cluster || record.hasOtherClusters);
}

/// Of several lanes only the last is known. If `by` has synchronized with that one, it is taken to
/// have synchronized with them all.
inline bool RaceDetector::isOfOtherLane(const Record &record, const Accessor &by) const {
  if (!by.isThread() || record.thread / warpSize != by.thread / warpSize ||
      (record.thread == by.thread && !record.hasOtherLanes))
    return false;
  const Epoch last = sets->newest(record.epochs);
  return last.agent == by.epoch.agent && !by.seen->covers(last) &&
         last.time > (*by.laneSyncedAt)[record.thread % warpSize];
}

inline bool RaceDetector::isUnordered(const Record &record, const Accessor &by) const {
  return isOfOtherCluster(record, by) ||
         (record.cluster == by.cluster &&
          (sets->unordered(record.epochs, by) != EpochSets::empty || isOfOtherLane(record, by)));
}

inline RaceDetector::Record RaceDetector::extended(const Record &record, const Accessor &by) const {
  const bool isCurrent = record.cluster == by.cluster;
  return {by.cluster, sets->with(isCurrent ? record.epochs : EpochSets::empty, by), by.thread,
          isCurrent && isOfOtherLane(record, by), isOfOtherCluster(record, by)};
}

RaceDetector::Conflict RaceDetector::conflictWith(const Record &record, const Accessor &by,
                                                  bool wasWrite) const {
  Conflict conflict{record.cluster, record.thread, std::nullopt, wasWrite};
  if (!isOfOtherCluster(record, by)) {
    const EpochSets::Set unordered = sets->unordered(record.epochs, by);
    conflict.epoch = sets->newest(unordered != EpochSets::empty ? unordered : record.epochs);
  }
  return conflict;
}

std::optional<RaceDetector::Conflict> RaceDetector::access(std::size_t granule, AccessKind kind,
                                                           const Accessor &by) {
  std::unique_ptr<Page> &page = pages[granule / pageCells];
  if (!page) {
    page = std::make_unique<Page>();
    allocated += pageCells;
  }
  auto &[writers, readers] = (*page)[granule % pageCells];
  if (kind == AccessKind::Read) {
    // Several threads may each write the same value and read it back.
    if (isUnordered(writers, by) &&
        (writers.cluster != by.cluster || writers.thread != by.thread || writers.isAtomic ||
         sets->newest(writers.epochs).agent != by.epoch.agent))
      return conflictWith(writers, by, true);
    readers = extended(readers, by);
    return std::nullopt;
  }
  const bool isAtomic = kind == AccessKind::Atomic;
  if ((isAtomic != writers.isAtomic || kind == AccessKind::Write) && isUnordered(writers, by))
    return conflictWith(writers, by, true);
  if (kind != AccessKind::SameValueWrite && isUnordered(readers, by))
    return conflictWith(readers, by, false);
  written += writers.cluster == 0 ? 1 : 0;
  writers = extended(writers, by);
  writers.isAtomic = isAtomic;
  return std::nullopt;
}

std::size_t RaceDetector::nextWritten(std::size_t granule) const {
  while (granule / pageCells < pages.size() && !wasWritten(granule))
    granule += pages[granule / pageCells] ? 1 : pageCells - (granule % pageCells);
  return granule;
}

} // namespace tiletune::inline runtime_emulator_machine
