// tiletune.lib._native: Tuner.h for the modules in tiletune/. Options and records pass as JSON.

#include "core/TargetTable.h"
#include "core/Version.h"
#include "python/KernelBinding.h"
#include "results/TrialJson.h"
#include "tuner/Tuner.h"

#include <nlohmann/json.hpp>

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace tiletune::inline python {
namespace {

using Path = std::filesystem::path;

Bindings bindingsOf(const Json &object) { return parseBindings(dumpJson(object)); }

CacheMode parseCacheMode(const std::string &name) {
  if (name != nameOf(CacheMode::Cold) && name != nameOf(CacheMode::Warm))
    throw InputError("the cache is 'cold' or 'warm', not '" + name + "'");
  return name == nameOf(CacheMode::Cold) ? CacheMode::Cold : CacheMode::Warm;
}

Filter filterOf(const std::string &text) {
  const Json keys = Json::parse(text);
  return {.space = keys.value("space", ""),
          .target = keys.value("target", ""),
          .cache = keys.value("cache", ""),
          .threads = keys.value("threads", 0),
          .status = keys.value("status", ""),
          .values = bindingsOf(keys.value("set", Json::object())),
          .device = keys.value("device", "")};
}

Json recordOf(const TrialReport &report) {
  Json record = toJson(report);
  record["command"] = Json::parse(report.run.command, nullptr, /*allow_exceptions=*/false);
  if (!record["command"].is_array())
    record["command"] = nullptr;
  return record;
}

Json recordOf(const Summary &summary) {
  Json record = {{"problem", toJson(summary.study.problem)},
                 {"tried", summary.tried},
                 {"reused", summary.reused},
                 {"best", summary.best ? recordOf(*summary.best) : Json()},
                 {"default", summary.defaultTrial ? recordOf(*summary.defaultTrial) : Json()},
                 {"statuses", Json::object()},
                 {"reasons", Json::array()},
                 {"gaps", summary.gaps},
                 {"stopped", nameOf(summary.stopped)}};
  for (const auto &[status, count] : summary.statuses)
    record["statuses"][std::string(nameOf(status))] = count;
  for (const ReasonGroup &group : summary.reasons)
    record["reasons"].push_back(group.example.reason);
  return record;
}

/// Null for an event that Python does not show.
Json recordOf(const Event &event) {
  if (const auto *warning = std::get_if<WarningEvent>(&event))
    return {{"warning", warning->text}};
  if (const auto *phase = std::get_if<PhaseEvent>(&event))
    return {{"activity", phase->activity}};
  if (const auto *trial = std::get_if<TrialEvent>(&event))
    return {{"best_us", trial->progress.best ? Json(trial->progress.best->count()) : Json()}};
  return {};
}

std::string tune(const SearchSpace &space, const Path &database, const std::string &options,
                 const std::stop_source &stop, nb::handle onEvent) {
  const Json keys = Json::parse(options);
  TunerOptions tuner{.database = database,
                     .threads = keys.at("threads"),
                     .cache = parseCacheMode(keys.at("cache")),
                     .timeout = Seconds(keys.at("timeout").get<double>()),
                     .command = keys.at("command")};
  if (keys.at("target").is_string())
    tuner.target = parseTarget(keys.at("target").get<std::string>());
  if (keys.at("gpu").is_number())
    tuner.gpus = std::vector{keys.at("gpu").get<int>()};
  const auto forward = [&](const Event &event) {
    const Json record = recordOf(event);
    if (record.is_null())
      return;
    const nb::gil_scoped_acquire lock;
    try {
      onEvent(dumpJson(record));
    } catch (nb::python_error &error) {
      error.discard_as_unraisable(onEvent);
    }
  };
  Budget budget = parseBudget(keys.at("budget"));
  if (auto *automatic = std::get_if<AutoBudget>(&budget))
    automatic->share = keys.at("share");
  const RunReport report =
      Tuner(tuner).tune(space, {.budget = budget,
                                .strategy = parseStrategy(keys.at("strategy").get<std::string>()),
                                .seed = keys.at("seed"),
                                .set = bindingsOf(keys.at("set")),
                                .onEvent = forward,
                                .stop = stop.get_token()});
  Json records = Json::array();
  for (const Summary &summary : report.summaries)
    records.push_back(recordOf(summary));
  return dumpJson(records);
}

std::string best(const Path &database, const std::string &filter, std::size_t top) {
  Json records = Json::array();
  for (const TrialReport &report : Results(database).best(filterOf(filter), top))
    records.push_back(recordOf(report));
  return dumpJson(records);
}

std::string trials(const Path &database, const std::string &filter) {
  Json records = Json::array();
  Results(database).forEachTrial(
      filterOf(filter), [&](const TrialReport &report) { records.push_back(recordOf(report)); });
  return dumpJson(records);
}

void bindTuning(nb::module_ &module) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<SearchSpace>(module, "Space")
      .def_static("load", &SearchSpace::load, unlocked)
      .def_static("from_payload", &SearchSpace::fromPayload, unlocked)
      .def("json", &SearchSpace::json)
      .def("patched", &SearchSpace::patched);
  nb::class_<std::stop_source>(module, "Stop")
      .def(nb::init<>())
      .def("request", [](std::stop_source &stop) { stop.request_stop(); });
  module.def("tune", tune, unlocked);
  module.def("parse_budget", [](const std::string &text) {
    return std::visit(
        []<typename Amount>(Amount amount) {
          if constexpr (std::is_same_v<Amount, Seconds>)
            return nb::cast(amount.count());
          else if constexpr (std::is_same_v<Amount, AutoBudget>)
            return nb::object(nb::none());
          else
            return nb::cast(amount);
        },
        parseBudget(text));
  });
}

void bindQueries(nb::module_ &module) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  module.def("best", best, unlocked);
  module.def("trials", trials, unlocked);
  module.def("spaces", [](const Path &database) { return Results(database).spaces(); }, unlocked);
  module.def(
      "kernel", [](const Path &database, RowId trial) { return Results(database).kernel(trial); },
      unlocked);
  module.def(
      "library",
      [](const Path &database, const std::string &filter) {
        return Results(database).exportAs(ExportFormat::Library, filterOf(filter)).files;
      },
      unlocked);
  module.def("load_export", loadExport, unlocked);
}

} // namespace
} // namespace tiletune::inline python

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's macro declares it.
NB_MODULE(_native, module) {
  using namespace tiletune;
  const nb::exception<InputError> inputError(module, "InputError", PyExc_ValueError);
  const nb::exception<EnvironmentError> machineError(module, "MachineError", PyExc_RuntimeError);
  module.attr("version") = std::string(releaseVersion());
  bindTuning(module);
  bindQueries(module);
  bindKernel(module);
}
