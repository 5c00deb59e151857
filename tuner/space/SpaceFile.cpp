#include "tuner/space/SpaceFile.h"

#include "core/Digest.h"
#include "core/Error.h"
#include "core/TargetTable.h"
#include "core/Text.h"
#include "core/io/JsonField.h"
#include "core/io/JsonReader.h"
#include "core/io/TextFile.h"
#include "core/process/Process.h"
#include "tuner/space/SpaceSource.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <fstream>

namespace tiletune::inline tuner_space {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t maxSpaceBytes = std::size_t{4} << 20;
constexpr std::size_t maxMlirBytes = std::size_t{448} << 20;
constexpr std::size_t maxFiles = 32;
constexpr std::size_t maxProblems = 10'000;
constexpr std::size_t maxArguments = 1000;

std::vector<std::string> keysWith(std::vector<std::string> keys) {
  keys.insert(keys.end(), {"name", "payload", "schedule", "libraries", "problems", "parameters",
                           "constraints", "default", "entry", "arguments", "expected", "tolerance",
                           "bytes", "flops", "groups"});
  return keys;
}

class SpaceReader {
public:
  SpaceReader(const Json &json, const fs::path &path, const Machine &machine,
              const MlirTexts *texts)
      : root(json, path.string()), texts(texts) {
    space.path = path;
    space.isInMemory = texts != nullptr && !isPayloadName(path);
    space.limits = limitsOf(machine);
    root.allowOnly(keysWith({"targets", "$schema"}));
    if (const std::optional<JsonField> targets = root.find("targets")) {
      std::vector<std::string> names;
      for (const TargetInfo &target : allTargets())
        names.emplace_back(target.name);
      targets->allowOnly(names);
      for (const JsonField &section : targets->members())
        section.allowOnly(keysWith({}));
      overrides = targets->find(std::string(nameOf(machine.target)));
    }
  }

  SpaceFile read() {
    const std::optional<JsonField> name = find("name");
    space.name = name ? name->string() : space.path.stem().string();
    if (name && space.name.empty())
      name->fail("the name is empty; leave it out to use the file's");
    readProblems();
    const std::vector<Source> sources = readSources();
    readParameters(sources);
    readConstraints();
    readDefault();
    readGroups();
    for (const Source &source : sources)
      space.sources.emplace_back(source, space.names, space.limits);
    readArguments();
    readExpected();
    readTolerance();
    if (const std::optional<JsonField> field = find("entry"))
      space.entry = field->string().substr(field->string().starts_with('@') ? 1 : 0);
    if (const std::optional<JsonField> field = find("bytes"))
      space.bytes = problemFormula(*field);
    if (const std::optional<JsonField> field = find("flops"))
      space.flops = problemFormula(*field);
    space.kernelDigest = digest({kernelFacts, space.entry, space.bytes ? space.bytes->text() : "",
                                 space.flops ? space.flops->text() : ""});
    space.digest = digest({space.kernelDigest, spaceFacts});
    return std::move(space);
  }

private:
  /// A target's section replaces a key, even with null.
  std::optional<JsonField> find(const std::string &key) const {
    if (overrides)
      for (const JsonField &field : overrides->members())
        if (field.key() == key)
          return overrides->find(key);
    return root.find(key);
  }

  Formula formula(const JsonField &field) const {
    return field.isString() ? Formula(field.place(), field.string(), space.names, space.limits)
                            : Formula(field.place(), field.value());
  }

  /// One that is evaluated once for each problem.
  Formula problemFormula(const JsonField &field) const { return ofProblem(formula(field)); }

  Formula ofProblem(Formula result) const {
    for (const std::size_t variable : result.variables())
      if (variable >= space.problems[0].size())
        result.fail(fmt::format("'{}' is a parameter, and only a problem's names can be used here; "
                                "relate parameters under \"constraints\"",
                                space.names[variable]));
    return result;
  }

  void declare(const JsonField &field, bool isChoice = false) {
    if (!isName(field.key()) && !isChoice)
      field.fail("a name is made of letters, digits and _, starts with no digit and is no keyword");
    if (std::ranges::find(space.names, field.key()) != space.names.end())
      field.fail("the problems have this name too; rename one of them");
    space.names.push_back(field.key());
  }

  void readProblems() {
    const std::optional<JsonField> list = find("problems");
    if (!list) {
      space.problems.emplace_back();
      return;
    }
    const std::vector<JsonField> problems = list->items();
    if (problems.empty())
      list->fail("the list is empty; add a problem, or leave the key out");
    if (problems.size() > maxProblems)
      list->fail(fmt::format("the list is over the limit of {} problems", maxProblems));
    for (const JsonField &field : problems[0].members())
      declare(field);
    for (const JsonField &problem : problems) {
      problem.allowOnly(space.names);
      Bindings &bindings = space.problems.emplace_back();
      for (const std::string &name : space.names) {
        const std::optional<JsonField> field = problem.find(name);
        if (!field)
          problem.fail(fmt::format("'{}' has no value; every problem needs the same names", name));
        bindings.push_back({name, field->value()});
      }
    }
  }

  void readParameters(const std::vector<Source> &sources) {
    std::vector<Choice> choices;
    for (const Source &source : sources)
      std::ranges::move(findChoices(source), std::back_inserter(choices));
    const std::vector<std::string> problemNames = space.names;
    const std::optional<JsonField> parameters = find("parameters");
    const std::vector<JsonField> fields =
        parameters ? parameters->members() : std::vector<JsonField>();
    for (const JsonField &field : fields)
      declare(field, std::ranges::find(choices, field.key(), &Choice::name) != choices.end());
    for (const JsonField &field : fields) {
      space.parameters.push_back({field.key(), problemFormula(field)});
      spaceFacts += digest({field.key(), space.parameters.back().values.text()});
    }
    for (const Choice &choice : choices)
      addChoice(choice, problemNames);
  }

  /// A choice that is named like a problem's value takes that value.
  void addChoice(const Choice &choice, const std::vector<std::string> &problemNames) {
    std::optional<Formula> options;
    if (!choice.options.empty())
      options.emplace(choice.place, choice.options, problemNames, space.limits);
    if (std::ranges::find(space.names, choice.name) == space.names.end()) {
      if (!options)
        throw InputError(fmt::format(
            R"({}: the options of '{}' are not a list; give its values under "parameters")",
            choice.place, choice.name));
      space.names.push_back(choice.name);
      space.parameters.push_back({choice.name, *options});
    }
    const auto parameter =
        std::ranges::find(space.parameters, choice.name, &ParameterDefinition::name);
    if (parameter != space.parameters.end() && options)
      parameter->options.push_back(*options);
  }

  void readConstraints() {
    const std::optional<JsonField> list = find("constraints");
    if (!list)
      return;
    for (const JsonField &field : list->items()) {
      if (space.constraints.size() == maxConstraints)
        list->fail(fmt::format("the list is over the limit of {} constraints", maxConstraints));
      space.constraints.emplace_back(field.place(), field.string(), space.names, space.limits);
      spaceFacts += digest({field.string()});
    }
  }

  void readDefault() {
    const std::optional<JsonField> preferred = find("default");
    if (!preferred)
      return;
    const std::vector<JsonField> starts =
        preferred->isList() ? preferred->items() : std::vector{*preferred};
    if (starts.empty())
      preferred->fail("the list is empty; give at least one configuration, or leave it out");
    for (const JsonField &start : starts) {
      start.allowOnly({space.names.begin() + std::ssize(space.problems[0]), space.names.end()});
      for (ParameterDefinition &parameter : space.parameters) {
        std::optional<Formula> &entry =
            space.hasDefault ? parameter.otherStarts.emplace_back() : parameter.preferred;
        if (const std::optional<JsonField> field = start.find(parameter.name))
          entry.emplace(field->place(), field->value());
      }
      space.hasDefault = true;
    }
  }

  void readGroups() {
    const std::optional<JsonField> list = find("groups");
    for (const JsonField &field : list ? list->items() : std::vector<JsonField>()) {
      if (!isName(field.string()))
        field.fail("expected the name of a fusion group, such as group0");
      space.groups.push_back(field.string());
    }
  }

  Source readSource(const JsonField &field) const {
    if (texts && !texts->contains(field.string()))
      field.fail(field.string() + " is not among the texts that were given with the space");
    if (texts)
      return {field.string(), texts->at(field.string())};
    const fs::path path = space.path.parent_path() / field.string();
    if (std::error_code ignored; !fs::exists(path, ignored))
      field.fail(path.string() + " does not exist; paths are relative to the space file");
    return readMlirFile(path);
  }

  std::vector<Source> readSources() {
    std::vector<JsonField> fields;
    if (const std::optional<JsonField> payload = find("payload"))
      fields.push_back(*payload);
    else
      root.fail(R"("payload" is missing; name the MLIR file to tune, as in "payload": "x.mlir")");
    if (const std::optional<JsonField> schedule = find("schedule"))
      fields.push_back(*schedule);
    if (const std::optional<JsonField> libraries = find("libraries"))
      std::ranges::move(libraries->items(), std::back_inserter(fields));
    std::vector<Source> sources;
    for (const JsonField &field : fields) {
      if (sources.size() == maxFiles)
        field.fail(fmt::format("the space is over the limit of {} MLIR files", maxFiles));
      sources.push_back(readSource(field));
      kernelFacts += digest({sources.back().text});
    }
    return sources;
  }

  ArraySource readArraySource(const JsonField &field) const {
    return {field, space.path.parent_path(), [&](const std::string &text) {
              return ofProblem(Formula(field.place(), text, space.names, space.limits));
            }};
  }

  ArgumentDefinition readArgument(const JsonField &field) {
    field.allowOnly({"shape", "value", "range", "file", "tensor", "constant"});
    const auto read = [&](const char *role, const JsonField &part) {
      Formula result = problemFormula(part);
      kernelFacts += digest({field.key(), role, result.text()});
      return result;
    };
    ArgumentDefinition argument;
    if (const std::optional<JsonField> shape = field.find("shape")) {
      argument.shape.emplace();
      for (const JsonField &extent : shape->items())
        argument.shape->push_back(read("shape", extent));
    }
    if (const std::optional<JsonField> value = field.find("value"))
      argument.low = argument.high = read("value", *value);
    if (const std::optional<JsonField> range = field.find("range")) {
      const std::vector<JsonField> ends = range->items();
      if (ends.size() != 2 || argument.low)
        range->fail("give either a range, as [low, high], or a value");
      argument.low = read("low", ends[0]);
      argument.high = read("high", ends[1]);
    }
    if (field.find("file") || field.find("tensor")) {
      if (field.find("value"))
        field.fail("give either a file or a value");
      argument.file = readArraySource(field);
      kernelFacts += digest({field.key(), "file"});
    }
    if (const std::optional<JsonField> constant = field.find("constant")) {
      if (!constant->value().isBool())
        constant->fail("expected true or false");
      argument.isConstant = constant->value().truthy();
      kernelFacts += argument.isConstant ? digest({field.key(), "constant"}) : "";
    }
    return argument;
  }

  static std::size_t positionOf(const JsonField &field, const char *what) {
    const std::string &key = field.key();
    std::size_t position = maxArguments;
    std::from_chars(key.data(), key.data() + key.size(), position);
    if (position >= maxArguments || std::to_string(position) != key)
      field.fail(fmt::format(R"(a key here is {}'s position, counted from "0")", what));
    return position;
  }

  void readArguments() {
    const std::optional<JsonField> arguments = find("arguments");
    if (!arguments)
      return;
    for (const JsonField &field : arguments->members()) {
      const std::size_t position = positionOf(field, "an argument");
      space.arguments[position] = readArgument(field);
    }
  }

  void readExpected() {
    const std::optional<JsonField> expected = find("expected");
    if (!expected)
      return;
    for (const JsonField &field : expected->members()) {
      const std::size_t position = positionOf(field, "a result");
      field.allowOnly({"file", "tensor"});
      space.expected.emplace(position, readArraySource(field));
    }
  }

  void readTolerance() {
    const std::optional<JsonField> field = find("tolerance");
    if (!field)
      return;
    const auto size = [](const std::optional<JsonField> &part) {
      if (part && part->number() < 0)
        part->fail("a tolerance cannot be negative");
      return part ? part->number() : 0;
    };
    if (field->isObject())
      field->allowOnly({"relative", "absolute"});
    space.tolerance = field->isObject()
                          ? Tolerance{size(field->find("relative")), size(field->find("absolute"))}
                          : Tolerance{size(field), size(field)};
    kernelFacts += fmt::format("{} {}", space.tolerance->relative, space.tolerance->absolute);
  }

  JsonField root;
  const MlirTexts *texts;
  std::optional<JsonField> overrides;
  SpaceFile space;
  std::string kernelFacts;
  std::string spaceFacts;
};

} // namespace

Source readMlirFile(const fs::path &path) {
  std::string magic(4, ' ');
  if (std::error_code ignored; fs::is_regular_file(path, ignored))
    std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic));
  if (magic != "ML\xefR")
    return {path.string(), readTextFile(path, maxMlirBytes)};
  ProcessResult printed = runCommand(
      {programFolder() / "tune-compile", "--print-bytecode", fs::absolute(path)}, Seconds(300));
  if (!printed.status.succeeded())
    throw InputError(
        fmt::format("{}: cannot read this MLIR bytecode: {}", path.string(), trim(printed.errors)));
  if (printed.output.size() > maxMlirBytes)
    throw InputError(fmt::format("{}: as text, the file is over the limit of {}", path.string(),
                                 formatBytes(maxMlirBytes)));
  return {path.string(), std::move(printed.output)};
}

bool isPayloadName(const fs::path &path) {
  return path.extension() == ".mlir" || path.extension() == ".mlirbc";
}

fs::path findSpaceFile(const std::string &given) {
  std::error_code error;
  if (fs::exists(given, error) && !fs::is_directory(given, error))
    return given;
  const fs::path shipped =
      fs::weakly_canonical(programFolder().parent_path() / "share/tiletune/search-spaces", error);
  for (const fs::path &path :
       {fs::path(given + ".json"), shipped / given, shipped / (given + ".json")})
    if (fs::is_regular_file(path, error))
      return path;
  if (fs::is_directory(given, error))
    throw InputError(given + " is a folder; name a space file");
  std::vector<std::string> known;
  for (const fs::directory_entry &entry : fs::directory_iterator(shipped, error))
    if (entry.path().extension() == ".json")
      known.push_back(entry.path().filename());
  std::ranges::sort(known);
  throw InputError(fmt::format("{}: no such file, and no shipped space of that name{}", given,
                               suggestion(given, known)));
}

Json readSpaceJson(const fs::path &path) {
  return parseSpaceJson(readTextFile(path, maxSpaceBytes), path.string());
}

bool isT1(const Json &json) { return json.contains("ConfigurationSpace"); }

SpaceFile readSpace(const Json &json, const fs::path &path, const Machine &machine,
                    const MlirTexts *texts) {
  if (isT1(json))
    throw InputError(path.string() + ": this is a T1 file, which has no MLIR to tune; `tune space` "
                                     "counts and lists its configurations");
  return SpaceReader(json, path, machine, texts).read();
}

SpaceFile readSpace(const Json &json, const fs::path &path, Target target) {
  return readSpace(json, path, Machine{target});
}

SpaceFile readSpaceFile(const fs::path &path, const Machine &machine) {
  return readSpace(readSpaceJson(path), path, machine);
}

SpaceFile readSpaceFile(const fs::path &path, Target target) {
  return readSpaceFile(path, Machine{target});
}

} // namespace tiletune::inline tuner_space
