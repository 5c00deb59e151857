#include "report/Thinning.h"

#include "report/Findings.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tiletune::inline report {
namespace {

using Indices = std::vector<std::size_t>;

/// The timed trials by their time, then the checked ones, then the failures.
Indices fastestFirst(const StudyScan &scan) {
  std::vector<std::tuple<double, bool, std::size_t>> keys;
  keys.reserve(scan.trials.size());
  for (const ScannedTrial &trial : scan.trials)
    keys.emplace_back(trial.time.value_or(Micros(INFINITY)).count(), trial.failed(), keys.size());
  std::ranges::sort(keys);
  Indices order;
  order.reserve(keys.size());
  for (const auto &key : keys)
    order.push_back(std::get<2>(key));
  return order;
}

/// The first of `ranked` in each cell of each heat map; nothing if there are too many cells.
std::optional<Indices> cellLeaders(const StudyScan &scan, const Indices &ranked) {
  constexpr std::size_t mostCells = 1 << 20;
  constexpr std::size_t mostParameters = 24;
  std::vector<const ScannedParameter *> varied;
  for (const ScannedParameter &parameter : scan.parameters)
    if (parameter.distinctValues() > 1)
      varied.push_back(&parameter);
  if (varied.size() > mostParameters)
    return std::nullopt;

  std::vector<std::uint32_t> rankOf(ranked.size());
  for (std::size_t rank = 0; rank < ranked.size(); ++rank)
    rankOf[ranked[rank]] = rank;
  std::vector<bool> leads(ranked.size() + 1);
  for (std::size_t a = 0; a < varied.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const std::size_t width = varied[b]->values.size();
      if (varied[a]->values.size() * width > mostCells)
        return std::nullopt;
      std::vector<std::uint32_t> cells(varied[a]->values.size() * width, ranked.size());
      for (std::size_t i = 0; i < ranked.size(); ++i) {
        std::uint32_t &cell = cells[(varied[a]->choices[i] * width) + varied[b]->choices[i]];
        cell = std::min(cell, rankOf[i]);
      }
      for (const std::uint32_t rank : cells)
        leads[rank] = true;
    }
  }
  Indices leaders;
  for (std::size_t rank = 0; rank < ranked.size(); ++rank)
    if (leads[rank])
      leaders.push_back(ranked[rank]);
  return leaders;
}

Indices essentials(const StudyScan &scan, std::span<const RowId> pinned) {
  Indices found;
  for (const RowId id : pinned)
    if (const auto trial = std::ranges::find(scan.trials, id, &ScannedTrial::id);
        trial != scan.trials.end())
      found.push_back(trial - scan.trials.begin());
  for (std::size_t i = 0; i < std::min(scan.failures.size(), mostFailureGroups); ++i)
    found.push_back(scan.failures[i].trials[0]);
  for (std::size_t i = 0; i < scan.trials.size(); ++i)
    if (scan.trials[i].retimed)
      found.push_back(i);
  return found;
}

/// Steps of this length visit each of `count` places once, and any prefix is evenly spread.
std::size_t evenStride(std::size_t count) {
  auto stride = static_cast<std::size_t>(0.618034 * count);
  while (std::gcd(stride, count) != 1)
    ++stride;
  return stride;
}

} // namespace

bool offerTrials(const StudyScan &scan, std::span<const RowId> pinned,
                 const std::function<bool(std::size_t)> &keep) {
  const std::size_t count = scan.trials.size();
  std::vector<bool> kept(count);
  bool isFull = false;
  const auto offer = [&](std::size_t i) {
    if (isFull || kept[i])
      return;
    kept[i] = keep(i);
    isFull = !kept[i];
  };
  std::ranges::for_each(essentials(scan, pinned), offer);

  const Indices ranked = fastestFirst(scan);
  const std::optional<Indices> leaders = cellLeaders(scan, ranked);
  const std::size_t stride = evenStride(count);
  for (std::size_t step = 0; step < count && !isFull; ++step) {
    for (std::size_t i = 4 * step; leaders && i < std::min(4 * (step + 1), leaders->size()); ++i)
      offer((*leaders)[i]);
    offer(ranked[step / 2]);
    offer(step * stride % count);
  }
  return !isFull ||
         (leaders && std::ranges::all_of(*leaders, [&](std::size_t i) -> bool { return kept[i]; }));
}

} // namespace tiletune::inline report
