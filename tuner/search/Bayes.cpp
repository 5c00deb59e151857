#include "tuner/search/Bayes.h"

#include "core/Interrupt.h"
#include "tuner/search/FailureModel.h"
#include "tuner/search/MetricsModel.h"
#include "tuner/search/Neighbours.h"
#include "tuner/search/Posterior.h"
#include "tuner/search/TransferModel.h"
#include "tuner/search/TrialLog.h"

#include <algorithm>
#include <set>
#include <unordered_set>

namespace tiletune::inline tuner_search {
namespace {

constexpr std::size_t randomStarts = 4;
constexpr int drawsPerStart = 8;
// These bound the cost of a choice, however long the search and however large the space.
constexpr std::size_t mostPoints = 256;
constexpr std::size_t mostFailures = 64;
constexpr std::size_t mostClassified = 600;
constexpr std::size_t sampledCandidates = 1000;
constexpr std::size_t bredCandidates = 600;
constexpr std::size_t leaderCount = 8;
constexpr int fittingSteps = 6;
constexpr int climbingRounds = 3;
/// Climbing is most of the cost of a choice. With this many on their way, workers wait for the
/// next, and only one choice in a few climbs.
constexpr std::size_t manyPending = 16;
constexpr std::size_t choicesPerClimb = 8;
/// After so many trials the order matters little, and no more candidates are compiled in vain.
constexpr std::size_t mostPickedTrials = 200;

class Bayes final : public Strategy {
public:
  Bayes(const ValidSet &valid, std::uint64_t seed, std::span<const PastRun> past)
      : valid(valid), random(~seed), log(valid, seed), features(valid.space()),
        history(past, features, random), winners(favourites(past, valid, 1)),
        runnersUp(favourites(past, valid, 4)) {
    covariance.inherit(history.covariances());
  }

  std::vector<Config> ask(std::size_t count) override {
    const bool hasModel = updateModels();
    batchSize = std::max(batchSize, count);
    std::vector<Config> batch;
    while (batch.size() < count) {
      throwIfInterrupted();
      std::optional<Config> config = log.takeNew(winners);
      if (config)
        urgent.insert(*config);
      else if (hasModel)
        config = mostPromising(log.pending() < manyPending + waiting.size() ||
                               log.size() % choicesPerClimb == 0)
                     .config;
      else
        config = likelyStart();
      if (!config)
        config = log.drawNew();
      if (!config)
        break;
      log.add(*config);
      if (hasModel)
        catchUp();
      batch.push_back(std::move(*config));
    }
    return batch;
  }

  void tell(std::span<const Observation> observations) override { log.record(observations); }

  std::optional<std::size_t> pick(std::span<const ReadyCandidate> ready, bool must) override {
    std::vector<std::size_t> positions;
    for (const ReadyCandidate &candidate : ready) {
      if (!log.contains(candidate.config) || urgent.contains(candidate.config))
        return positions.size();
      positions.push_back(log.positionOf(candidate.config));
    }
    if (log.size() - log.pending() > mostPickedTrials)
      return 0;
    setAside(positions);
    if (!updateModels())
      return 0;
    CompiledPoints tried{pointsAt(modelled)};
    for (const std::size_t position : modelled)
      tried.metrics.push_back(&log.metrics(position));
    CompiledPoints untried{pointsAt(positions)};
    for (const ReadyCandidate &candidate : ready)
      untried.metrics.push_back(&candidate.metrics);
    std::vector<float> gains = metrics.expectedImprovements(
        covariance, kinds, tried, standardSpeeds(modelledTimes()), untried);
    for (Eigen::Index row = 0; float &gain : gains)
      gain *= std::pow(failures.chanceOfPassing(untried.points.row(row++)), 2.0F);
    const auto chosen = std::ranges::max_element(gains);
    if (!must && *chosen < goodEnough() * mostPromising(/*climbs=*/false).gain)
      return std::nullopt;
    return chosen - gains.begin();
  }

private:
  struct Choice {
    std::optional<Config> config;
    float gain = -1;
  };

  /// A compiled candidate is timed if it promises this share of what the best other one does. With
  /// many compile workers, it costs little to pass one over.
  float goodEnough() const { return 1 - (3 / static_cast<float>(batchSize)); }

  /// These may never be timed, so their surroundings must not look known.
  void setAside(const std::vector<std::size_t> &positions) {
    waiting.insert(positions.begin(), positions.end());
    const auto first =
        std::ranges::find_if(modelled, [&](std::size_t i) { return waiting.contains(i); });
    const std::vector<std::size_t> later(first, modelled.end());
    modelled.erase(first, modelled.end());
    posterior.keepPoints(std::ssize(modelled));
    for (const std::size_t position : later)
      model(position);
  }

  void model(std::size_t position) {
    if (waiting.contains(position))
      return;
    posterior.addPoint(pointsAt({position}));
    modelled.push_back(position);
  }

  std::vector<FeatureKind> allKinds() const {
    std::vector<FeatureKind> all = features.kinds();
    all.resize(all.size() + history.size(), FeatureKind::Forecast);
    return all;
  }

  Points encode(std::span<const Config> configs) const {
    const Points own = features.of(configs);
    Points points(own.rows(), std::ssize(kinds));
    points.leftCols(own.cols()) = own;
    points.rightCols(points.cols() - own.cols()) = history.forecasts(own);
    return points;
  }

  Points pointsAt(const std::vector<std::size_t> &positions) {
    while (encoded.size() < log.size())
      encoded.emplace_back(encode({&log.config(encoded.size()), 1}));
    Points points(positions.size(), kinds.size());
    for (Eigen::Index row = 0; row < points.rows(); ++row)
      points.row(row) = encoded[positions[row]];
    return points;
  }

  /// The best of a few random configurations, by the priorMean alone. Only for the first trials.
  std::optional<Config> likelyStart() {
    std::vector<Config> drawn;
    for (int i = 0; i < drawsPerStart && log.size() < 2 * randomStarts; ++i)
      if (Config config = valid.sample(random); valid.isInShard(config) && !log.contains(config))
        drawn.push_back(std::move(config));
    if (drawn.empty())
      return std::nullopt;
    const Eigen::VectorXf priorMean = covariance.priorMean(encode(drawn));
    return drawn[std::ranges::max_element(priorMean) - priorMean.begin()];
  }

  Times modelledTimes() const {
    Times times;
    for (const std::size_t position : modelled)
      times.push_back(log.times()[position]);
    return times;
  }

  std::size_t progress() const { return log.size() - waiting.size(); }

  /// False while there is too little to learn from.
  bool updateModels() {
    const std::vector<std::size_t> ranked = fastestFirst(log.times());
    std::vector<std::size_t> timedSince;
    std::ranges::copy_if(waiting, std::back_inserter(timedSince),
                         [&](std::size_t i) { return log.isTold(i); });
    for (const std::size_t position : timedSince) {
      waiting.erase(position);
      if (position < seen)
        model(position);
    }
    if (ranked.size() < 2 || progress() < randomStarts)
      return false;
    if (progress() >= nextRefit)
      refit(ranked);
    catchUp();
    const std::vector<std::optional<double>> speeds = standardSpeeds(modelledTimes());
    posterior.setTargets(speeds);
    best = static_cast<float>(std::ranges::max(speeds).value_or(0));
    if (std::exchange(leader, ranked[0]) != ranked[0])
      admit(neighbours(valid, log.config(leader), random));
    learnFailures();
    return true;
  }

  /// Fits the covariance again, and starts over with new candidates.
  void refit(const std::vector<std::size_t> &ranked) {
    nextRefit = progress() + std::clamp<std::size_t>(progress() / 6, 2, 64);
    modelled = representatives(log.times(), mostPoints, random);
    covariance.fit(pointsAt(modelled), speedVector(modelledTimes()), fittingSteps);

    for (std::size_t i = log.size(), failed = 0; i-- > 0 && failed < mostFailures;) {
      if (!log.times()[i] && !waiting.contains(i)) {
        modelled.push_back(i);
        ++failed;
      }
    }
    posterior = Posterior(covariance, std::ssize(kinds));
    for (const std::size_t position : modelled)
      posterior.addPoint(encoded[position]);
    seen = log.size();
    candidates.clear();
    admitted.clear();
    admit(drawCandidates(ranked));
  }

  /// A small space whole; else a sample of it, and variations on the fastest so far.
  std::vector<Config> drawCandidates(const std::vector<std::size_t> &ranked) {
    std::vector<Config> drawn = runnersUp;
    Order order = randomOrder(valid, random());
    // Repeats will do: where valid configurations are rare, finding a new one could take hours.
    if (!valid.isIndexed())
      order = [&] { return valid.sample(random); };
    const bool isSmall = valid.isIndexed() &&
                         valid.size() <= static_cast<double>(sampledCandidates + bredCandidates);
    for (std::optional<Config> config;
         (isSmall || drawn.size() < sampledCandidates) && (config = order());)
      drawn.push_back(std::move(*config));
    if (isSmall)
      return drawn;
    const std::size_t leaders = std::min(ranked.size(), leaderCount);
    for (std::size_t i = 0; i < leaders; ++i)
      std::ranges::move(neighbours(valid, log.config(ranked[i]), random),
                        std::back_inserter(drawn));
    const auto parent = [&] {
      return log.config(ranked[randomBelow(random, std::min(ranked.size(), 2 * leaders))]);
    };
    for (std::size_t i = 0; i < bredCandidates; ++i) {
      const Config first = parent();
      const Config second = parent();
      if (Config child = mutated(valid.space(), crossed(first, second, random), random);
          valid.contains(child))
        drawn.push_back(std::move(child));
    }
    return drawn;
  }

  void admit(std::vector<Config> configs) {
    std::erase_if(configs, [&](const Config &config) {
      return log.contains(config) || !valid.isInShard(config) || !admitted.insert(config).second;
    });
    if (configs.empty())
      return;
    posterior.addCandidates(encode(configs));
    std::ranges::move(configs, std::back_inserter(candidates));
  }

  /// Gives the posterior what has entered the log. What is still running makes its surroundings
  /// look known, which spreads a batch out.
  void catchUp() {
    for (; seen < log.size(); ++seen)
      model(seen);
  }

  void learnFailures() {
    std::vector<std::size_t> positions;
    std::vector<bool> passed;
    for (std::size_t i = 0; i < log.size(); ++i) {
      if (log.isTold(i) && randomBelow(random, log.size()) < mostClassified) {
        positions.push_back(i);
        passed.push_back(log.times()[i].has_value());
      }
    }
    failures = FailureModel(pointsAt(positions), kinds, passed, random);
  }

  /// It `climbs` from the best candidate to the best of its neighbours, a few times over.
  Choice mostPromising(bool climbs) {
    std::optional<Config> chosen;
    float highest = -1;
    std::size_t next = 0;
    for (int round = 0; round < climbingRounds && next < candidates.size(); ++round) {
      const float before = highest;
      for (; next < candidates.size(); ++next) {
        const auto index = static_cast<Eigen::Index>(next);
        const float gain = posterior.expectedImprovement(index, best);
        if (gain <= highest || log.contains(candidates[next]))
          continue;
        const float chance = failures.chanceOfPassing(posterior.candidate(index));
        if (gain * chance * chance > highest) {
          highest = gain * chance * chance;
          chosen = candidates[next];
        }
      }
      if (climbs && chosen && highest > before)
        admit(neighbours(valid, *chosen, random));
    }
    return {chosen, highest};
  }

  const ValidSet &valid;
  Random random;
  TrialLog log;
  Features features;
  TransferModel history;
  std::vector<Config> winners; ///< Of the past runs. They are tried before any model is asked.
  std::set<Config> urgent;     ///< Those of them that have been asked for.
  std::vector<Config> runnersUp;
  std::vector<FeatureKind> kinds = allKinds();
  std::vector<Eigen::RowVectorXf> encoded; ///< Of the log's first entries.

  Covariance covariance{kinds};
  Posterior posterior{covariance, std::ssize(kinds)};
  FailureModel failures;
  MetricsModel metrics;
  std::set<std::size_t> waiting;     ///< The places in the log of those that are only compiled.
  std::vector<std::size_t> modelled; ///< For each of the posterior's points, its place in the log.
  std::size_t seen = 0;              ///< How much of the log the posterior has been offered.
  std::size_t nextRefit = 0;
  std::size_t batchSize = 4; ///< The largest so far, if that is larger.
  std::size_t leader = 0;    ///< The fastest in the log.
  float best = 0;
  std::vector<Config> candidates; ///< In the posterior's order.
  std::unordered_set<Config, ConfigHash> admitted;
};

} // namespace

std::unique_ptr<Strategy> makeBayes(const ValidSet &valid, std::uint64_t seed,
                                    std::span<const PastRun> history) {
  return std::make_unique<Bayes>(valid, seed, history);
}

} // namespace tiletune::inline tuner_search
