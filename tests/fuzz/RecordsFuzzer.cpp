// Reads a CSV file, a Kernel Tuner cache or T4, and checks what importing and replaying rely on.

#include "core/io/TextFile.h"
#include "tests/fuzz/Fuzzer.h"
#include "tuner/formats/RecordFile.h"

#include <algorithm>

namespace tiletune {

void fuzz(const std::string &input) {
  for (const Recording &recording :
       parseRecordFile(readTextFile(fileWith(input), 1 << 16), "f", {})) {
    require(!recording.trials.empty());
    for (const RecordedTrial &trial : recording.trials) {
      require(trial.time.has_value() == (trial.status == Status::Ok));
      require(trial.time.value_or(Micros(1)).count() > 0);
      require(std::ranges::equal(trial.config, recording.trials[0].config, {}, &Binding::name,
                                 &Binding::name));
    }
  }
}

} // namespace tiletune
