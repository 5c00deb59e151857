#include "runtime/emulator/machine/AccessCounter.h"

#include <set>

namespace tiletune::inline runtime_emulator_machine {
namespace {

constexpr std::size_t sectorBytes = 32;
constexpr std::size_t banks = 32;
constexpr std::size_t bankBytes = 4;
/// Later iterations of a loop are taken to be like the first ones.
constexpr std::size_t countedIterations = 32;

/// Each lane's address, or 0.
using Request = std::array<Address, warpSize>;

void countGlobal(const Request &request, std::size_t width, GlobalTraffic &traffic) {
  std::set<Address> pieces(request.begin(), request.end());
  pieces.erase(0);
  std::set<Address> sectors;
  for (const Address address : pieces)
    sectors.insert(address / sectorBytes);
  traffic.requests += 1;
  traffic.sectors += std::ssize(sectors);
  traffic.bytes += static_cast<std::int64_t>(pieces.size() * width);
}

/// The lanes are served in groups that together ask for 128 bytes. Within a group, each further
/// word that one bank has to deliver is a conflict.
void countShared(const Request &request, std::size_t width, AccessCounts &counts) {
  const std::size_t group = banks * bankBytes / std::max(width, bankBytes);
  counts.sharedRequests += 1;
  for (std::size_t first = 0; first < request.size(); first += group) {
    std::set<Address> words;
    for (std::size_t lane = first; lane < first + group; ++lane)
      for (std::size_t offset = 0; request[lane] != 0 && offset < width; offset += bankBytes)
        words.insert((request[lane] + offset) / bankBytes);
    std::array<int, banks> load{};
    for (const Address word : words)
      ++load[word % banks];
    counts.bankConflicts += std::max(0, std::ranges::max(load) - 1);
  }
}

/// An access that is wider than its alignment becomes several requests.
void count(const std::array<AccessCounter::MemoryAccess, warpSize> &lanes, AccessCounts &counts) {
  const AccessCounter::MemoryAccess model =
      std::ranges::max(lanes, {}, &AccessCounter::MemoryAccess::bytes);
  for (std::size_t offset = 0, width = 0; offset < model.bytes; offset += width) {
    width = firstAccessBytes(model.bytes - offset, model.alignment);
    Request request{};
    for (std::size_t lane = 0; lane < lanes.size(); ++lane)
      request[lane] = offset < lanes[lane].bytes ? lanes[lane].address + offset : 0;
    if (model.isShared)
      countShared(request, width, counts);
    else
      countGlobal(request, width, model.isWrite ? counts.stores : counts.loads);
  }
}

} // namespace

void AccessCounter::record(std::size_t site, unsigned thread, const MemoryAccess &access) {
  Requests &requests = bySiteAndWarp[{site, thread / warpSize}];
  std::uint8_t &iteration = requests.seen[thread % warpSize];
  if (iteration == countedIterations)
    return;
  if (iteration == requests.list.size())
    requests.list.emplace_back();
  requests.list[iteration++][thread % warpSize] = access;
}

void AccessCounter::finishBlock(AccessCounts &counts) {
  std::set<unsigned> threads;
  for (const auto &[key, requests] : bySiteAndWarp) {
    for (unsigned lane = 0; lane < warpSize; ++lane)
      if (requests.seen[lane] > 0)
        threads.insert((warpSize * key.second) + lane);
    for (const auto &lanes : requests.list)
      count(lanes, counts);
  }
  counts.activeThreads = std::max<std::int64_t>(counts.activeThreads, std::ssize(threads));
  bySiteAndWarp.clear();
}

} // namespace tiletune::inline runtime_emulator_machine
