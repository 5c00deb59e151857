#include "tuner/loop/TuningLoop.h"

#include "core/Error.h"
#include "core/Interrupt.h"
#include "tests/unit/Spaces.h"

#include <gmock/gmock.h>

#include <cmath>
#include <unistd.h>

namespace tiletune {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// Keeps the last time that it was told for each configuration.
class ExhaustiveSpy final : public Strategy {
public:
  ExhaustiveSpy(const ValidSet &valid, std::map<Config, std::optional<Micros>> &told)
      : inner(makeStrategy(StrategyKind::Exhaustive, valid, 0)), told(told) {}

  std::vector<Config> ask(std::size_t count) override { return inner->ask(count); }
  void tell(std::span<const Observation> observations) override {
    for (const Observation &observation : observations)
      told[observation.config] = observation.time;
    inner->tell(observations);
  }

private:
  std::unique_ptr<Strategy> inner;
  std::map<Config, std::optional<Micros>> &told;
};

/// Tunes one parameter, n, on a scripted machine where each measurement takes a second.
// NOLINTNEXTLINE(misc-multiple-inheritance): the fixture plays the machine.
class TuningLoop : public testing::Test, public Evaluator {
protected:
  void TearDown() override { std::filesystem::remove(file); }

  Summary tune(const std::string &values, Budget budget = std::size_t{100}) {
    space = makeSpace({{"n", values}});
    const ValidSet valid(space);
    Database database(file, Database::Mode::Write);
    StudyStore store(database, recordRun(database, {}), {.key = studyKey, .space = "test"});
    options.budget = budget;
    options.clock = [this] {
      const std::scoped_lock lock(mutex);
      return now;
    };
    options.inSpace = [this](const Bindings &config) { return pinned || space.find(config); };
    measured.clear();
    verified.clear();
    timesToBeat.clear();
    retimings = 0;
    EventSink events([&](const Event &event) {
      if (const RowId winner = store.study().winner; winner != 0) {
        EXPECT_EQ(store.trial(winner).verification, Verification::Full);
      }
      if (const auto *warning = std::get_if<WarningEvent>(&event))
        warnings.push_back(warning->text);
    });
    ExhaustiveSpy strategy(valid, told);
    Summary summary = runTuningLoop({valid, strategy, *this, store, events}, options);
    events.say("the last look at the winner");
    for (const Trial &tie : summary.ties)
      EXPECT_EQ(tie.verification, Verification::Full);
    if (summary.best) {
      EXPECT_EQ(summary.best->trial.verification, Verification::Full);
    }
    return summary;
  }

  static Trial trialOf(const std::optional<TrialReport> &report) {
    return report ? report->trial : Trial{.config = {{"n", -1}}};
  }

  static std::int64_t best(const Summary &summary) {
    return trialOf(summary.best).config[0].value.integer();
  }

  void acquire() override {}
  void release() override {}
  Seconds waited() const override { return 0s; }
  Work prepare() override {
    return {.referenceDigest = reference, .gaps = gaps, .minimum = {1000}, .footprint = 1000};
  }
  DeviceLimits measureLimits(const MeasureLimits &request) override {
    return {request.footprint, request.type, readRate()};
  }
  std::size_t runners() const override { return options.pipelined ? 3 : 1; }

  std::vector<Build> build(std::span<const Config> configs) override {
    std::vector<Build> builds;
    for (const Config &config : configs)
      builds.emplace_back(Kernel{std::to_string(codeOf(space.variables(config)[0].integer()))});
    return builds;
  }

  static Measurement around(double time) {
    return {{Micros(time - 1), Micros(time), Micros(time + 1)}};
  }

  Evaluation measure(const Kernel &kernel, std::optional<Micros> toBeat) override {
    const std::scoped_lock lock(mutex);
    const int n = std::stoi(kernel.code);
    if (n == interruptedAt)
      throw Interrupted();
    now += 1s;
    measured.push_back(n);
    timesToBeat[n] = toBeat;
    if (n == lost)
      return {Lost{"the job was preempted"}};
    if (const std::optional<Status> status = fault(n))
      return {Failure{*status, "verify", "fault " + kernel.code}};
    if (options.mode == LoopMode::Check)
      return {Checked{.coverage = options.allBlocks ? 1 : coverage}};
    return {around(screened(n)), "", isLarge};
  }

  Evaluation verify(const Config &config, const Kernel &kernel) override {
    const std::scoped_lock lock(mutex);
    const int n = std::stoi(kernel.code);
    EXPECT_EQ(codeOf(space.variables(config)[0].integer()), n);
    if (n == interruptedInVerification)
      throw Interrupted();
    now += verificationCost;
    verified.push_back(n);
    if (n == lostInVerification)
      return {Lost{"the job was preempted"}};
    if (subtlyWrong.contains(n))
      return {Failure{Status::WrongResult, "verify", "a read out of bounds"}};
    return {Checked{}};
  }

  std::variant<Retimed, FailedKernel> retime(const Retime &request) override {
    ++retimings;
    Retimed result;
    if (stalls-- > 0)
      return FailedKernel{0, {Status::TimedOut, "time", "a stall"}};
    if (crashes-- > 0)
      return FailedKernel{0, {Status::Crashed, "time", "not reproduced"}, /*isReproduced=*/false};
    for (const Kernel &kernel : request.kernels) {
      if (std::stoi(kernel.code) == flaky)
        return FailedKernel{result.kernels.size(), {Status::WrongResult, "verify", "a race"}};
      result.kernels.push_back(around(retimed(std::stoi(kernel.code))));
    }
    return result;
  }

  std::function<std::int64_t(std::int64_t)> codeOf = std::identity();
  std::function<std::optional<Status>(int)> fault = [](int) { return std::nullopt; };
  std::function<double(int)> screened = [](int n) { return 100 + (5 * n); };
  std::function<double(int)> retimed = [this](int n) { return screened(n); };
  std::function<double()> readRate = [] { return 0; }; ///< Each kernel reads 1000 bytes.
  std::string studyKey = "key";
  std::string reference = "reference";
  int flaky = -1;
  int lost = -1;
  int crashes = 0;           ///< So many retimings crash, and pass in a fresh runner.
  int stalls = 0;            ///< So many retimings miss their deadline.
  bool pinned = false;       ///< Whether the values are pins within a larger space.
  bool isLarge = false;      ///< Whether `measure` only screens.
  std::set<int> subtlyWrong; ///< They pass the screening, and fail the full verification.
  Seconds verificationCost = 1s;
  int interruptedAt = -1;
  int interruptedInVerification = -1;
  int lostInVerification = -1;
  double coverage = 1;
  std::vector<std::string> gaps;
  LoopOptions options;

  std::filesystem::path file = testing::TempDir() + "tiletune-loop-" + std::to_string(getpid());
  Space space;
  std::mutex mutex;
  Seconds now{};
  std::vector<int> measured;
  std::vector<int> verified;
  std::map<int, std::optional<Micros>> timesToBeat;
  std::map<Config, std::optional<Micros>> told;
  std::vector<std::string> warnings;
  int retimings = 0;
};

TEST_F(TuningLoop, TheDefaultRunsFirstAndCounts) {
  options.defaultConfig = Config{7};
  EXPECT_EQ(tune("range(9)", std::size_t{3}).tried, 3U);
  EXPECT_THAT(measured, ElementsAre(7, 0, 1));
}

TEST_F(TuningLoop, ResumeDoesNotRetimeStoredTrials) {
  tune("range(5)", std::size_t{3});
  const Summary more = tune("range(5)");
  EXPECT_THAT(measured, ElementsAre(3, 4));
  EXPECT_EQ(more.reused, 3U);
  EXPECT_EQ(best(tune("range(5)")), 0);
  EXPECT_EQ(measured.size() + retimings, 0U);
}

TEST_F(TuningLoop, ATimeBudgetLeavesRoomForTheFinals) {
  EXPECT_EQ(tune("range(99)", 10s).tried, 9U);
  EXPECT_EQ(retimings, 1);
  EXPECT_EQ(tune("range(99)", 1ms).tried, 10U);
}

TEST_F(TuningLoop, EqualCodeIsTimedOnceAndTheCountsAddUp) {
  codeOf = [](std::int64_t n) { return n / 2; };
  fault = [](int n) { return n == 2 ? std::optional(Status::Crashed) : std::nullopt; };
  const Summary summary = tune("range(5)");
  EXPECT_THAT(measured, ElementsAre(0, 1, 2));
  EXPECT_EQ(summary.statuses, (std::map<Status, std::size_t>{
                                  {Status::Ok, 2}, {Status::Duplicate, 2}, {Status::Crashed, 1}}));
  // Pinned to a duplicate, a run still needs a winner of its own.
  EXPECT_EQ(best(tune("[3]")), 3);
}

TEST_F(TuningLoop, ALuckyScreeningDoesNotWin) {
  retimed = [](int n) { return n == 0 ? 130 : 100 + (5 * n); };
  EXPECT_EQ(best(tune("range(9)")), 1);
}

TEST_F(TuningLoop, TheIncumbentStaysUnlessClearlyBeaten) {
  screened = [](int n) { return std::array{100.0, 99.5, 80.0}.at(n); };
  EXPECT_EQ(best(tune("[0]")), 0);
  const Summary tied = tune("[0, 1]");
  EXPECT_EQ(best(tied), 0);
  EXPECT_EQ(tied.ties.size(), 1U);
  EXPECT_EQ(best(tune("[0, 1, 2]")), 2);
}

TEST_F(TuningLoop, AnIncumbentThatIsSlowerThanTheDefaultLoses) {
  screened = [](int n) { return std::array{100.0, 99.5}.at(n); };
  EXPECT_EQ(best(tune("[0]")), 0);
  options.defaultConfig = Config{1};
  EXPECT_EQ(best(tune("[0, 1]")), 1);
}

TEST_F(TuningLoop, AnUnluckyScreeningStillWins) {
  screened = [](int n) { return 100 + (0.5 * n); };
  retimed = [](int n) { return n == 12 ? 98 : 100 + (0.5 * n); };
  EXPECT_EQ(best(tune("range(30)")), 12);
}

TEST_F(TuningLoop, AnAutomaticBudgetEndsWhenGainsDo) {
  screened = [](int n) { return 1000 * std::pow(0.9, std::min(n, 9)); };
  const Summary summary = tune("range(256)", AutoBudget());
  EXPECT_EQ(summary.stopped, StopReason::Converged);
  EXPECT_GT(summary.tried, 20U);
  EXPECT_LT(summary.tried, 80U);
  EXPECT_EQ(tune("range(256)", AutoBudget()).tried, summary.tried);
  EXPECT_THAT(measured, ElementsAre());
}

TEST_F(TuningLoop, AnAutomaticBudgetEndsAtTheLimit) {
  screened = [](int n) { return 1000 - (100 * std::min(n, 9)); };
  readRate = [] { return 1000 / 490e-6; };
  const Summary summary = tune("range(256)", AutoBudget());
  EXPECT_EQ(summary.stopped, StopReason::AtLimit);
  EXPECT_EQ(best(summary), 5);
  EXPECT_EQ(summary.tried, 6U);
}

TEST_F(TuningLoop, ALimitThatWasMeasuredOnABusyMachineStopsNothing) {
  screened = [](int n) { return 1000 - (100 * std::min(n, 9)); };
  readRate = [this] { return now == 0s ? 1000 / 790e-6 : 1000 / 10e-6; };
  const Summary summary = tune("range(10)", AutoBudget());
  EXPECT_EQ(summary.stopped, StopReason::Exhausted);
  EXPECT_EQ(best(summary), 9);
}

TEST_F(TuningLoop, AFinalistThatFailsIsDemoted) {
  flaky = 0;
  const Summary summary = tune("range(3)");
  EXPECT_EQ(best(summary), 1);
  EXPECT_EQ(summary.statuses.at(Status::WrongResult), 1U);
}

TEST_F(TuningLoop, ACrashInTheFinalsIsNotedAndASecondDemotes) {
  crashes = 1;
  EXPECT_EQ(trialOf(tune("range(3)").best).note, "not reproduced");
  crashes = 2;
  EXPECT_EQ(best(tune("range(4)")), 1);
}

TEST_F(TuningLoop, AStallInTheFinalsDoesNotEraseTheWinner) {
  stalls = 1;
  EXPECT_EQ(best(tune("range(3)")), 0);
  stalls = 2;
  EXPECT_THROW(tune("range(4)"), EnvironmentError);
  const Summary summary = tune("range(4)");
  EXPECT_EQ(best(summary), 0);
  EXPECT_EQ(summary.statuses.at(Status::Ok), 4U);
}

TEST_F(TuningLoop, AStallOrALostRunnerInTheDriftCheckChangesNothing) {
  fault = [this](int n) -> std::optional<Status> {
    lost = now > 5s ? 0 : -1;
    return n == 0 && now > 1s ? std::optional(Status::TimedOut) : std::nullopt;
  };
  const Summary summary = tune("range(30)");
  EXPECT_GE(std::ranges::count(measured, 0), 3);
  EXPECT_EQ(best(summary), 0);
  EXPECT_EQ(summary.statuses.at(Status::Ok), 30U);
}

TEST_F(TuningLoop, APinnedRunLeavesTheWinner) {
  const RowId winner = tune("range(4)").study.winner;
  pinned = true;
  const Summary summary = tune("[2, 3]");
  EXPECT_EQ(best(summary), 2);
  EXPECT_EQ(summary.study.winner, winner);
}

TEST_F(TuningLoop, TheWinnerFollowsTheSpaceThereAndBack) {
  const RowId winner = tune("range(4)").study.winner;
  const Summary narrowed = tune("[2, 3]");
  EXPECT_EQ(best(narrowed), 2);
  EXPECT_EQ(narrowed.study.winner, trialOf(narrowed.best).id);
  const Summary widened = tune("range(4)");
  EXPECT_EQ(best(widened), 0);
  EXPECT_EQ(widened.study.winner, winner);
}

TEST_F(TuningLoop, TheDefaultIsRetimedBesideTheBestThatItIsComparedWith) {
  options.defaultConfig = Config{2};
  tune("range(3)");
  pinned = true;
  options.defaultConfig.reset();
  tune("[9]");
  pinned = false;
  options.defaultConfig = Config{2};
  const Summary summary = tune("range(3)");
  EXPECT_EQ(trialOf(summary.defaultTrial).finals, trialOf(summary.best).finals);
}

TEST_F(TuningLoop, RetriesOnlyWhatIsDue) {
  fault = [](int n) { return n == 0 ? Status::TimedOut : Status::Crashed; };
  EXPECT_FALSE(tune("range(2)").best);
  fault = [](int) { return std::nullopt; };
  tune("range(2)");
  EXPECT_THAT(measured, ElementsAre());
  options.timeout *= 2;
  tune("range(2)");
  EXPECT_THAT(measured, ElementsAre(0));
  options.retry = {Status::Crashed};
  EXPECT_EQ(tune("range(2)").statuses.at(Status::Ok), 2U);
  EXPECT_THAT(measured, ElementsAre(1));
}

TEST_F(TuningLoop, AFaultOfTheEnvironmentIsNotStored) {
  fault = [](int n) -> std::optional<Status> {
    return n == 2 ? throw EnvironmentError("the GPU fell off the bus") : std::nullopt;
  };
  EXPECT_THROW(tune("range(4)"), EnvironmentError);
  fault = [](int) { return std::nullopt; };
  EXPECT_EQ(tune("range(4)").statuses.at(Status::Ok), 4U);
  EXPECT_THAT(measured, ElementsAre(2, 3));
}

TEST_F(TuningLoop, ALostCandidateIsNotStored) {
  lost = 0;
  EXPECT_EQ(tune("range(3)").statuses, (std::map<Status, std::size_t>{{Status::Ok, 2}}));
  lost = -1;
  EXPECT_EQ(best(tune("range(3)")), 0);
  EXPECT_THAT(measured, ElementsAre(0));
}

TEST_F(TuningLoop, SeveralRunnersGiveTheSameTrialsAsOne) {
  options.pipelined = true;
  options.compileWorkers = 2;
  codeOf = [](std::int64_t n) { return n / 2; };
  fault = [](int n) { return n == 2 ? std::optional(Status::Crashed) : std::nullopt; };
  const Summary summary = tune("range(12)");
  EXPECT_EQ(std::set(measured.begin(), measured.end()), std::set({0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(summary.statuses, (std::map<Status, std::size_t>{
                                  {Status::Ok, 5}, {Status::Duplicate, 6}, {Status::Crashed, 1}}));
  EXPECT_LE(best(summary), 1);
  EXPECT_EQ(tune("range(40)", std::size_t{20}).tried, 20U);
}

TEST_F(TuningLoop, ANewStudyOnlyTimesCodeThatHasChanged) {
  tune("range(4)");
  studyKey = "after a comment was added";
  EXPECT_EQ(best(tune("range(4)")), 0);
  EXPECT_EQ(measured.size() + retimings, 0U);
  studyKey = "after a change to the schedule";
  codeOf = [](std::int64_t n) { return n == 2 ? 7 : n; };
  tune("range(4)");
  EXPECT_THAT(measured, ElementsAre(7));
  studyKey = "after a change to the payload";
  reference = "another";
  tune("range(4)");
  EXPECT_THAT(measured, ElementsAre(0, 1, 7, 3));
}

TEST_F(TuningLoop, ANewStudyKeepsTheWinnerUnderASmallerBudget) {
  screened = [](int n) { return 200 - (5 * n); };
  options.defaultConfig = Config{0};
  tune("range(20)");
  studyKey = "after a comment was added";
  EXPECT_EQ(best(tune("range(20)", std::size_t{2})), 19);
  EXPECT_THAT(measured, ElementsAre());
}

TEST_F(TuningLoop, ANewStudyRetriesWhatIsDueFirst) {
  fault = [](int n) { return n == 2 ? std::optional(Status::Crashed) : std::nullopt; };
  tune("[1, 2]");
  studyKey = "after a comment was added";
  options.retry = {Status::Crashed};
  tune("range(9)", std::size_t{2});
  EXPECT_THAT(measured, ElementsAre(2));
}

TEST_F(TuningLoop, AControlKernelCatchesDrift) {
  tune("range(30)");
  EXPECT_THAT(warnings, ElementsAre());
  screened = [this](int n) { return (100 + (5 * n)) * (now > 45s ? 1.5 : 1); };
  tune("range(60)");
  EXPECT_THAT(warnings, ElementsAre(testing::HasSubstr("+50%")));
}

TEST_F(TuningLoop, ASmallProblemNeedsNoSecondVerification) {
  EXPECT_EQ(tune("range(9)").screened, 0U);
  EXPECT_THAT(verified, ElementsAre());
}

/// Its candidates are only screened. `tune` checks at each event that the winner is verified.
class LargeProblem : public TuningLoop {
protected:
  void SetUp() override { isLarge = true; }
};

TEST_F(LargeProblem, OnlyTheFirstPassAndTheFinalistsAreVerified) {
  options.defaultConfig = Config{8};
  const Summary summary = tune("range(9)");
  EXPECT_THAT(verified, ElementsAre(8, 0, 1, 2, 3, 4));
  EXPECT_EQ(best(summary), 0);
  EXPECT_EQ(summary.screened, 3U);
  tune("range(9)");
  EXPECT_EQ(measured.size() + verified.size() + retimings, 0U);
}

TEST_F(LargeProblem, EachNewLeaderIsNotWorthAVerification) {
  screened = [](int n) { return 1000 - (4 * n); };
  const Summary summary = tune("range(100)");
  EXPECT_EQ(best(summary), 99);
  // 3% of the run, the first pass and the finalists.
  EXPECT_LE(verified.size(), 3U + 1 + 5);
  EXPECT_GT(verified.size(), 1U + 5);
}

TEST_F(LargeProblem, TheTimeBudgetAllowsForTheFinalistsVerification) {
  verificationCost = 3s;
  EXPECT_EQ(best(tune("range(999)", 100s)), 0);
  EXPECT_LE(now, 100s - 4s);
  EXPECT_GE(now, 85s);
}

TEST_F(LargeProblem, AWrongLeaderIsDemotedAndForgotten) {
  verificationCost = 1ms;
  codeOf = [](std::int64_t n) { return n / 2; };
  screened = [](int n) { return n == 1 ? 10 : 100 + (5 * n); };
  subtlyWrong = {1};
  const Summary summary = tune("range(12)");
  EXPECT_EQ(best(summary), 0);
  EXPECT_EQ(summary.reasons.at(0).example.reason, "a read out of bounds");
  EXPECT_EQ(timesToBeat[2], Micros(100));
  EXPECT_FALSE(told.at(Config{2}) || told.at(Config{3}));
}

TEST_F(LargeProblem, TheStrategyForgetsTheDuplicatesOfALeaderThatIsDemotedLate) {
  codeOf = [](std::int64_t n) { return n / 2; };
  screened = [](int n) { return n == 1 ? 10 : 100 + (5 * n); };
  subtlyWrong = {1};
  tune("range(40)");
  EXPECT_EQ(timesToBeat[4], Micros(10));
  EXPECT_EQ(timesToBeat[19], Micros(100));
  EXPECT_FALSE(told.at(Config{2}) || told.at(Config{3}));
}

TEST_F(LargeProblem, TheBestRightKernelWinsBehindManyWrongOnes) {
  options.defaultConfig = Config{19};
  subtlyWrong = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  for (const bool pipelined : {false, true}) {
    options.pipelined = pipelined;
    studyKey = reference = std::to_string(options.compileWorkers++);
    const Summary summary = tune("range(20)");
    EXPECT_EQ(best(summary), 12);
    EXPECT_EQ(summary.statuses.at(Status::WrongResult), 12U);
  }
}

TEST_F(LargeProblem, NothingWinsIfAllAreWrong) {
  subtlyWrong = {0, 1, 2};
  const Summary summary = tune("range(3)");
  EXPECT_FALSE(summary.best);
  EXPECT_EQ(summary.passed, 0U);
}

TEST_F(LargeProblem, AnInterruptedRunKeepsAVerifiedWinnerAndARerunSettlesTheRest) {
  screened = [](int n) { return 100 - (10 * n); };
  subtlyWrong = {3};
  interruptedAt = 4;
  const Summary cut = tune("range(5)");
  EXPECT_TRUE(cut.interrupted);
  EXPECT_EQ(best(cut), 0);
  EXPECT_EQ(best(tune("range(5)", std::size_t{4})), 2);
}

TEST_F(LargeProblem, AnInterruptInTheFirstVerificationLeavesNoWinner) {
  interruptedInVerification = 0;
  const Summary cut = tune("[0]");
  EXPECT_FALSE(cut.best);
  EXPECT_EQ(cut.study.winner, 0);
  interruptedInVerification = -1;
  EXPECT_EQ(best(tune("[0]")), 0);
}

TEST_F(LargeProblem, AChallengerLeftByAnInterruptMeetsTheWinnerLater) {
  screened = [](int n) { return 100 - (10 * n); };
  for (const bool inNewStudy : {false, true}) {
    studyKey = reference = inNewStudy ? "second" : "first";
    tune("[0]");
    interruptedInVerification = 1;
    EXPECT_EQ(best(tune("[0, 1]")), 0);
    interruptedInVerification = -1;
    studyKey += inNewStudy ? ", after a comment was added" : "";
    EXPECT_EQ(best(tune("[0, 1]")), 1);
    EXPECT_THAT(measured, ElementsAre());
  }
}

TEST_F(LargeProblem, APinnedRerunVerifiesItsOwnBest) {
  subtlyWrong = {7};
  const RowId winner = tune("range(9)").study.winner;
  pinned = true;
  EXPECT_FALSE(tune("[7]").best);
  const Summary summary = tune("[8]");
  EXPECT_EQ(best(summary), 8);
  EXPECT_EQ(summary.study.winner, winner);
}

TEST_F(LargeProblem, ANarrowedSpaceAndADemotedWinnerAreSucceededByVerifiedTrials) {
  subtlyWrong = {6};
  tune("range(9)");
  flaky = 7;
  EXPECT_EQ(best(tune("[6, 7, 8]")), 8);
}

TEST_F(LargeProblem, ANewStudyTakesOverTheVerification) {
  tune("range(9)");
  studyKey = "after a comment was added";
  EXPECT_EQ(tune("range(9)").screened, 4U);
  EXPECT_EQ(measured.size() + verified.size() + retimings, 0U);
}

TEST_F(LargeProblem, ATrialWhoseVerificationIsLostDoesNotWin) {
  lostInVerification = 0;
  EXPECT_THROW(tune("[0]"), EnvironmentError);
  EXPECT_EQ(best(tune("range(3)")), 1);
  EXPECT_EQ(std::ranges::count(verified, 0), 1);
}

TEST_F(LargeProblem, ACheckVerifiesWhatTuningOnlyScreened) {
  subtlyWrong = {7};
  tune("range(9)");
  options.mode = LoopMode::Check;
  const Summary summary = tune("range(9)");
  EXPECT_THAT(verified, ElementsAre(5, 6, 7, 8));
  EXPECT_EQ(summary.statuses,
            (std::map<Status, std::size_t>{{Status::Ok, 8}, {Status::WrongResult, 1}}));
}

TEST_F(TuningLoop, ACheckOfAllBlocksAcceptsNoPartialPass) {
  options.mode = LoopMode::Check;
  tune("[0]");
  coverage = 0.5;
  tune("[0, 1]");
  options.allBlocks = true;
  tune("[0, 1]");
  EXPECT_THAT(measured, ElementsAre(1));
  tune("[0, 1]");
  EXPECT_THAT(measured, ElementsAre());
}

TEST_F(TuningLoop, EachRunWarnsOnceOfEachGap) {
  gaps = {"argument 0 could be ignored", "argument 1 could be ignored"};
  for (int run = 0; run < 2; ++run) {
    warnings.clear();
    const Summary summary = tune("range(3)");
    EXPECT_EQ(summary.gaps, gaps);
    EXPECT_EQ(trialOf(summary.best).gaps, gaps);
    EXPECT_THAT(warnings, ElementsAre(testing::EndsWith(gaps[0]), testing::EndsWith(gaps[1])));
  }
}

} // namespace
} // namespace tiletune
