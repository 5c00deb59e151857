#include "tuner/formats/ResultsJson.h"

#include "core/Interrupt.h"
#include "core/io/JsonReader.h"

namespace tiletune::inline tuner_formats {

ResultsJson::ResultsJson(std::string given, std::string name)
    : text(std::move(given)), file(std::move(name)), rest(parseResultsJson(text, file, leftOpen)) {
  root().members();
}

void ResultsJson::forEachEntry(const std::string &key,
                               const std::function<void(const JsonField &)> &visit) const {
  bool ignored = false;
  parseResultsJson(text, file, ignored, key, [&](const Json &json, const std::string &path) {
    throwIfInterrupted();
    const JsonField entry(json, file, path);
    entry.members();
    visit(entry);
  });
}

} // namespace tiletune::inline tuner_formats
