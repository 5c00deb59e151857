#include "tuner/workers/RunnerPool.h"

#include "core/Error.h"
#include "core/TargetTable.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_workers {
namespace {

/// In all that a study is keyed by. The emulator runs code that is built for its host.
bool areAlike(const DeviceInfo &a, const DeviceInfo &b) {
  return a.name == b.name && a.driver == b.driver && a.machine == b.machine &&
         a.threads == b.threads && a.multiprocessors == b.multiprocessors &&
         (!a.isEmulated || a.host == b.host);
}

std::string describeBeside(const DeviceInfo &device, const DeviceInfo &other) {
  const bool onlyFeatures = device.name == other.name && device.threads == other.threads &&
                            device.driver == other.driver && device.machine != other.machine;
  return fmt::format("{} ({}, {}{}) on {}", device.name, device.machine.arch,
                     device.threads > 0
                         ? fmt::format("{} threads", device.threads)
                         : fmt::format("{} SMs, {}", device.multiprocessors, device.driver),
                     onlyFeatures ? ", other CPU features" : "", device.hostName);
}

} // namespace

RunnerPool::RunnerPool(const WorkerSettings &settings, std::size_t size, Opener open, bool timing)
    : settings(settings), open(std::move(open)), timing(timing), counts(size), slots(size),
      workers({.role = "runner",
               .size = size,
               .fill = [this](std::size_t slot) { fill(slot); },
               .clear = [this](std::size_t slot) { slots[slot] = {}; },
               .differ = true},
              settings) {
  workers.use([](std::size_t) {});
}

void RunnerPool::fill(std::size_t slot) {
  slots[slot].link = std::make_unique<RunnerLink>(settings);
  open(*slots[slot].link, slot);
  const DeviceInfo &found = slots[slot].link->device();
  const std::scoped_lock guard(mutex);
  if (first.name.empty())
    first = found;
  if (infoOf(found.machine.target).isGpu && !infoOf(first.machine.target).isGpu)
    mixUp = fmt::format("--target auto took the CPU, since no GPU answered on {}, but {} has one; "
                        "give --target cuda, which leaves out the runners without, or --target cpu",
                        first.hostName, found.hostName);
  // The next attempt may land on another node.
  if (!areAlike(found, first))
    throw WorkerLost(fmt::format(
        "a runner got {}, whose times do not compare with those of {}; have the launcher ask for "
        "one kind of device",
        describeBeside(found, first), describeBeside(first, {})));
  counts[slot].hostName = found.hostName;
}

std::vector<RunnerTally> RunnerPool::tallies() const {
  const std::scoped_lock guard(mutex);
  std::vector<RunnerTally> result = counts;
  for (std::size_t slot = 0; slot < size(); ++slot)
    result[slot].losses = workers.losses(slot);
  return result;
}

void RunnerPool::lock(RunnerLink &link) {
  link.lock({.shared = size() > 1 && !timing}, [this, &link] {
    settings.warn(size() == 1
                      ? "another tune is using " + first.name + "; the two take turns"
                      : fmt::format("other work shares {} on {}, so a runner takes turns with it",
                                    first.name, link.device().hostName));
  });
}

void RunnerPool::lock() {
  keepsLock = size() == 1;
  if (keepsLock)
    workers.use([&](std::size_t slot) { lock(*slots[slot].link); });
}

void RunnerPool::unlock() {
  if (std::exchange(keepsLock, false) && present() > 0)
    workers.use([&](std::size_t slot) { slots[slot].link->unlock(); });
}

Prepare RunnerPool::requestFor(const Machine &host) {
  const std::scoped_lock guard(building);
  const auto found = std::ranges::find(requests, host, &std::pair<Machine, Prepare>::first);
  return (found != requests.end() ? *found : requests.emplace_back(host, problemSource(host)))
      .second;
}

void RunnerPool::use(const WorkerSlots::SlotAction &work) {
  if (const std::scoped_lock guard(mutex); !mixUp.empty())
    throw EnvironmentError(mixUp);
  workers.use([&](std::size_t index) {
    Slot &slot = slots[index];
    // Before the lock, for which a compile worker on the runner's machine would wait.
    std::optional<Prepare> request;
    if (slot.problem != problem)
      request = requestFor(slot.link->device().host);
    lock(*slot.link);
    if (request)
      slot.prepared = slot.link->prepare(std::move(*request));
    slot.problem = problem;
    work(index);
    if (!keepsLock)
      slot.link->unlock();
  });
}

Prepared RunnerPool::prepare(ProblemSource source) {
  problemSource = std::move(source);
  requests.clear();
  knownGood.clear();
  ++problem;
  requestFor(first.host);
  Prepared prepared;
  use([&](std::size_t slot) { prepared = slots[slot].prepared; });
  return prepared;
}

/// A single known-good kernel may be one that only crashes now and then.
void RunnerPool::requireHealthy(const Slot &slot) {
  std::unique_lock guard(mutex);
  const std::vector<Kernel> known = knownGood;
  guard.unlock();
  if (known.size() < (slot.hasPassed || size() == 1 ? 2U : 1U))
    return;
  std::string reason;
  for (const Kernel &kernel : known) {
    const RunnerLink::Result result = slot.link->run(Measure{kernel, Micros()});
    const auto *failure = std::get_if<Failure>(&result.answer);
    if (!failure || failure->status != Status::Crashed)
      return;
    reason = failure->reason;
  }
  throw EnvironmentError(
      fmt::format("{} on {} seems broken, since kernels that have passed crash on it: {}",
                  first.name, slot.link->device().hostName, reason));
}

void RunnerPool::noteKnownGood(const Kernel &kernel) {
  const std::scoped_lock guard(mutex);
  if (knownGood.empty() || (knownGood.size() == 1 && knownGood[0].code != kernel.code))
    knownGood.push_back(kernel);
}

RunnerLink::Result RunnerPool::run(const Message &request) {
  RunnerLink::Result result;
  use([&](std::size_t slot) {
    result = slots[slot].link->run(request);
    const auto *measure = std::get_if<Measure>(&request);
    const auto *failure = std::get_if<Failure>(&result.answer);
    if (failure && failure->status == Status::Crashed)
      requireHealthy(slots[slot]);
    slots[slot].hasPassed |= !failure;
    if (measure && !failure)
      noteKnownGood(measure->kernel);
    const std::scoped_lock guard(mutex);
    counts[slot].kernels += measure ? 1 : 0;
  });
  return result;
}

} // namespace tiletune::inline tuner_workers
