#include "tuner/loop/TrialIndex.h"

#include "results/Verification.h"

#include <algorithm>

namespace tiletune::inline tuner_loop {

std::optional<Config> TrialIndex::configOf(const Trial &trial) const {
  const std::optional<Config> config = valid.space().find(trial.config);
  return config && valid.isInShard(*config) ? config : std::nullopt;
}

bool TrialIndex::isDueForRetry(const Trial &trial) const {
  return retry.contains(trial.status) ||
         (trial.status == Status::TimedOut && trial.timeout < timeout);
}

bool TrialIndex::isCurrent(const Trial &trial) const {
  if (isDueForRetry(trial))
    return false;
  return trial.status != Status::Checked ||
         (counting != Counting::Timed && trial.verification == Verification::Full &&
          (counting == Counting::CheckedToo || !isPartialPass(trial)));
}

std::vector<Config> TrialIndex::absorb(const std::vector<Trial> &stored) {
  std::vector<Config> counted;
  // Duplicates come last, since one counts only if its original does.
  for (const bool duplicates : {false, true}) {
    for (const Trial &trial : stored) {
      if ((trial.status == Status::Duplicate) != duplicates)
        continue;
      const std::optional<Config> config = configOf(trial);
      if (!config || byConfig.contains(*config))
        continue;
      if (isDueForRetry(trial))
        retries.push_back(*config);
      if (!isCurrent(trial) || (duplicates && !findByKernel(trial.kernel))) {
        stale.insert(*config);
        continue;
      }
      insert(*config, trial);
      counted.push_back(*config);
    }
  }
  reusedCount += counted.size();
  return counted;
}

void TrialIndex::put(const Trial &trial) {
  if (const std::optional<Config> config = configOf(trial))
    insert(*config, trial);
}

void TrialIndex::insert(const Config &config, const Trial &trial) {
  const auto [entry, added] = byConfig.insert_or_assign(config, trial);
  byId[trial.id] = &entry->second;
  if (trial.status != Status::Duplicate && !trial.kernel.empty())
    byKernel.try_emplace(trial.kernel, &entry->second);
  stale.erase(config);
  if (!added) {
    const std::vector<const Trial *> order = ranked();
    fastest = order.empty() ? nullptr : order[0];
  } else if (trial.time && (!fastest || trial.median() < fastest->median())) {
    fastest = &entry->second;
  }
}

std::size_t TrialIndex::passed() const {
  return std::ranges::count_if(byKernel, [&](const auto &entry) {
    const Trial &trial = *entry.second;
    return trial.coverage > 0 && (counting == Counting::Timed || !awaitsVerification(trial));
  });
}

const Trial *TrialIndex::find(const Config &config) const {
  const auto found = byConfig.find(config);
  return found == byConfig.end() ? nullptr : &found->second;
}

const Trial *TrialIndex::findById(RowId id) const {
  const auto found = byId.find(id);
  return found == byId.end() ? nullptr : found->second;
}

const Trial *TrialIndex::findByKernel(const std::string &digest) const {
  const auto found = byKernel.find(digest);
  return found == byKernel.end() ? nullptr : found->second;
}

Trial TrialIndex::original(const Trial &trial) const {
  const Trial *found = trial.status == Status::Duplicate ? findByKernel(trial.kernel) : nullptr;
  return found ? *found : trial;
}

std::vector<const Trial *> TrialIndex::ranked() const {
  std::vector<const Trial *> timed;
  for (const auto &[id, trial] : byId)
    if (trial->time)
      timed.push_back(trial);
  std::ranges::sort(timed, {},
                    [](const Trial *trial) { return std::pair(trial->median(), trial->id); });
  return timed;
}

std::vector<const Trial *> TrialIndex::rankedVerified() const {
  std::vector<const Trial *> timed = ranked();
  std::erase_if(timed, [](const Trial *trial) { return awaitsVerification(*trial); });
  return timed;
}

} // namespace tiletune::inline tuner_loop
