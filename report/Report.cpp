#include "report/Report.h"

#include "core/Version.h"
#include "report/Details.h"
#include "report/Page.h"
#include "report/StudyHistory.h"
#include "results/Rows.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline report {
namespace {

// The page itself takes under half a MiB more.
constexpr std::size_t dataBytes = 9 << 20;
constexpr std::size_t overviewBytes = 4 << 20; ///< The limit for summaries and histories.
constexpr std::size_t historyBytes = 2 << 20;  ///< The part of that for older history.
/// With more studies, each would show too few trials to be useful.
constexpr std::size_t mostDetailedStudies = 200;

/// "1,234".
std::string grouped(std::int64_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

class ReportMaker {
public:
  ReportMaker(Database &database, const ReportRequest &request)
      : database(database), sql(database.sql()), request(request),
        listed(listStudies(sql, request.space)) {}

  Report make() {
    countTrials();
    addOverview();
    addDetails();
    report.studies = static_cast<std::int64_t>(studies.size());
    const Json data = {
        {"title", request.title},
        {"space", request.space},
        {"version", releaseVersion()},
        {"date", sql.execAndGet("SELECT strftime('%Y-%m-%dT%H:%M:%SZ')").getString()},
        {"revisionFile", request.revisionFile},
        {"revision", request.revision},
        {"stored", report.storedTrials},
        {"shown", report.shownTrials},
        {"leftOut", report.leftOut},
        {"studies", std::move(studies)}};
    report.html = fmt::format("{}{}{}", pageBeforeData(), dumpForPage(data), pageAfterData());
    return std::move(report);
  }

private:
  /// Notes what is left out, if anything. `what` has a {} for the count.
  void leaveOut(std::int64_t count, const std::string &what) {
    if (count > 0)
      report.leftOut.push_back(fmt::format(fmt::runtime(what), grouped(count)));
  }

  void countTrials() {
    SQLite::Statement query =
        prepare(sql,
                "SELECT sum((SELECT count(*) FROM trials WHERE study = s.id)) "
                "FROM studies AS s WHERE ?1 IN ('', space) AND (source != 'group' OR ?1 = space)",
                request.space);
    query.executeStep();
    std::int64_t earlier = report.storedTrials = RowReader(query).integer();
    for (const ListedStudy &study : listed)
      earlier -= study.isCurrent() ? study.trials : 0;
    leaveOut(earlier, "Trials of earlier versions and toolchains: {}. Their winners are in the "
                      "history.");
  }

  void addOverview() {
    ByteBudget budget(overviewBytes);
    std::int64_t older = 0;
    for (const ListedStudy &study : listed) {
      StudyHistory history;
      if (study.kind == ListedStudy::Kind::Measured || !study.isCurrent())
        history = readHistory(sql, study.study.id, ByteBudget(historyBytes / listed.size()));
      Json summary = summarizeStudy(sql, study);
      summary["stale"] = study.isCurrent() && request.isStale && request.isStale(study.study);
      summary["checks"] = std::move(history.checks);
      summary["winners"] = std::move(history.winners);
      summary["olderHistory"] = history.leftOut;
      if (!budget.take(summary))
        break;
      older += history.leftOut;
      studies.push_back(std::move(summary));
    }
    bytesLeft -= overviewBytes - budget.left();
    leaveOut(listed.size() - studies.size(), "Studies that did not fit on the page: {}. "
                                             "These were tuned longest ago.");
    leaveOut(older, "Older entries of the history: {}.");
  }

  /// The indices of the studies that get details. The smallest come first, so that the bytes which
  /// they do not need go to the larger studies.
  std::vector<std::size_t> chooseDetailed() const {
    std::vector<std::size_t> chosen;
    for (std::size_t i = 0; i < std::min(studies.size(), mostDetailedStudies); ++i)
      if (listed[i].isCurrent())
        chosen.push_back(i);
    std::ranges::sort(chosen, {}, [&](std::size_t i) { return std::pair(listed[i].trials, i); });
    return chosen;
  }

  void addDetails() {
    const std::vector<std::size_t> chosen = chooseDetailed();
    std::int64_t withoutDetails =
        std::ranges::count(std::span(listed).first(studies.size()), true, &ListedStudy::isCurrent);
    std::int64_t inside = 0;
    std::int64_t outside = 0;
    for (std::size_t waiting = chosen.size(); const std::size_t i : chosen) {
      const std::size_t share = bytesLeft / waiting--;
      ByteBudget budget(share);
      Json details = detailStudy(database, listed[i], budget);
      if (details.is_null())
        continue;
      --withoutDetails;
      bytesLeft -= share - budget.left();
      const auto count = details["count"].get<std::int64_t>();
      inside += count;
      outside += listed[i].trials - count;
      report.shownTrials += static_cast<std::int64_t>(details["trials"].size());
      studies[i]["details"] = std::move(details);
    }
    leaveOut(outside, "Trials whose values their space no longer allows: {}.");
    leaveOut(withoutDetails, "Studies that show only their winner and history: {}.");
    leaveOut(inside - report.shownTrials,
             "Trials thinned out, to keep the page under 10 MiB: {} of " + grouped(inside) +
                 ". Winners, counts, search progress, parameter effects and failures still come "
                 "from all of them.");
  }

  Database &database;
  SQLite::Database &sql;
  const ReportRequest &request;
  std::vector<ListedStudy> listed;
  Json studies = Json::array(); ///< The summaries of a prefix of `listed`.
  std::size_t bytesLeft = dataBytes;
  Report report;
};

} // namespace

Report makeReport(Database &database, const ReportRequest &request) {
  return database.read([&] {
    // One snapshot, even while a run is adding trials.
    const SQLite::Transaction snapshot(database.sql());
    return ReportMaker(database, request).make();
  });
}

} // namespace tiletune::inline report
