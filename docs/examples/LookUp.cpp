// look-up DATABASE SPACE NAME=VALUE...: prints the configuration to use for one problem.

#include "tuner/Lookup.h"

#include "core/Error.h"

#include <charconv>
#include <iostream>

namespace {

/// The value is an integer, or else a string.
tiletune::Binding parseBinding(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos)
    throw tiletune::InputError("expected NAME=VALUE, not " + std::string(text));
  const std::string value(text.substr(equals + 1));
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  const bool isInteger = error == std::errc() && *end == '\0';
  return {std::string(text.substr(0, equals)), isInteger ? tiletune::Value(number) : value};
}

} // namespace

int main(int argc, char **argv) {
  return tiletune::reportingErrors("look-up", [&] {
    if (argc < 3)
      throw tiletune::InputError("usage: look-up DATABASE SPACE NAME=VALUE...");
    tiletune::LookupQuery query = {.space = argv[2], .nearest = true};
    for (int index = 3; index < argc; ++index)
      query.values.push_back(parseBinding(argv[index]));
    const std::optional<tiletune::Answer> answer = tiletune::lookUp(argv[1], query);
    if (!answer)
      return 1;
    std::cout << describe(answer->config) << (answer->exact ? "" : " (inexact)") << " on "
              << answer->source.study.device << "\n";
    return 0;
  });
}
