#pragma once

// The reader of each format of recorded trials, and what they share. All throw InputError.

#include "tuner/formats/RecordFile.h"
#include "tuner/formats/ResultsJson.h"

namespace tiletune::inline tuner_formats {

std::vector<Recording> readCsv(std::string_view text, const std::string &file,
                               const ReadOptions &options);
Recording readKernelTunerCache(const ResultsJson &json, const ReadOptions &options);
std::vector<Recording> readKttJson(const ResultsJson &json, const ReadOptions &options);
std::vector<Recording> readT4(const ResultsJson &json, const ReadOptions &options);

/// The one whose space is `kernel`, which is added if there is none.
Recording &recordingOfKernel(std::vector<Recording> &recordings, const std::string &kernel);
/// The unit that `field` names, if it names any.
std::optional<Micros> unitIn(const std::optional<JsonField> &field);
/// The unit of --time-unit. If it was not given, throws an error that starts with `place`.
Micros givenTimeUnit(const ReadOptions &options, const std::string &place);
/// `amount` of `unit`, which has to be above zero.
Micros checkedTime(double amount, Micros unit, const std::string &place);
/// The failure that Kernel Tuner means by `word`, which it writes in place of a time.
std::optional<Status> kernelTunerFailure(std::string_view word);
/// Gives `trial` the time in `field`, or the failure that stands in its place.
void readTime(const JsonField &field, Micros unit, RecordedTrial &trial);
/// False, and gives `trial` none, unless `field` is a list of numbers above zero.
bool readSamples(const JsonField &field, Micros unit, RecordedTrial &trial);

} // namespace tiletune::inline tuner_formats
