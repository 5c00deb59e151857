#pragma once

// tiletune as a library. docs/library.md has an example.
//
// It prints nothing and installs no signal handler. Compiling and timing happen in worker
// processes, which last as long as one call. Any call may throw InputError for bad input, and
// EnvironmentError for a fault of the machine; a candidate that fails is a stored trial instead.

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/Signature.h"
#include "tuner/Lookup.h"
#include "tuner/export/Export.h"
#include "tuner/run/Options.h"

#include <memory>

namespace tiletune::inline tuner {

/// A space file with its MLIR. It is cheap to copy.
class SearchSpace {
public:
  /// `name` is a file, or the name of a shipped space.
  static SearchSpace load(const std::filesystem::path &name);
  /// `json` is the text of a space file, and `files` has the text of each MLIR file that it names.
  /// Unless the JSON gives a "name", the space is called "space".
  static SearchSpace fromText(const std::string &json, std::map<std::string, std::string> files);
  /// The space that `tune init` would write for a payload. The arguments at the positions in
  /// `constants` may be packed once.
  static SearchSpace fromPayload(const std::string &mlir,
                                 const std::vector<std::size_t> &constants = {});

  /// The space file's keys, as JSON without comments.
  std::string json() const;
  /// A copy with other values for some keys. `patch` is a JSON merge patch (RFC 7386).
  SearchSpace patched(const std::string &patch) const;

  /// What the library reads it from.
  struct Source;
  const Source &source() const { return *contents; }

private:
  std::shared_ptr<const Source> contents;
};

class Tuner {
public:
  explicit Tuner(TunerOptions options = {}) : settings(std::move(options)) {}

  /// Searches each problem of the space, and stores every trial; a later call continues. After a
  /// stop is requested, it returns what it has, marked as interrupted.
  RunReport tune(const SearchSpace &space, const TuneOptions &options = {}) const;
  /// The same, but it only compiles and verifies.
  RunReport check(const SearchSpace &space, const TuneOptions &options = {},
                  CheckMode mode = CheckMode::Emulator) const;
  /// Compiles the stored winners from the space as it is now, and times each beside its stored
  /// code. After a stop is requested, it throws Interrupted.
  RegressionReport regress(const SearchSpace &space, const RegressOptions &options = {}) const;

private:
  TunerOptions settings;
};

/// A tuned kernel, loaded into this process. It is cheap to copy, and outlives its Results.
class CompiledKernel {
public:
  Target target() const;
  /// The payload's arguments in order, then the results that the caller allocates.
  const std::vector<Operand> &operands() const;
  /// For each result of the payload, the operand that receives it.
  const std::vector<int> &results() const;
  std::size_t workspaceBytes() const;
  /// What it was tuned for, and its time there.
  const Bindings &problem() const;
  Micros time() const;

  /// `pointers` has one for each operand: to a scalar's value, or to a contiguous buffer that
  /// starts at a multiple of 64 bytes, as the workspace must too. Buffers may not overlap. For a
  /// GPU they are in its memory, and the work is queued on `stream`. Several threads may call this
  /// at once, each with its own buffers. For an operand with a `view`, the pointer is to the start
  /// of the buffer that holds it.
  void run(const std::vector<void *> &pointers, void *workspace = nullptr,
           void *stream = nullptr) const;

  /// Whether `run` packs constant operands. If so, these two calls split its work: `prepare` packs
  /// them into the workspace, and `runPrepared` does the rest with that workspace, as often as you
  /// like. `prepare` reads only the constant operands, so the other pointers may be null.
  bool packsConstants() const;
  void prepare(const std::vector<void *> &pointers, void *workspace) const;
  void runPrepared(const std::vector<void *> &pointers, void *workspace,
                   void *stream = nullptr) const;

  struct Loaded;
  explicit CompiledKernel(std::shared_ptr<const Loaded> loaded) : loaded(std::move(loaded)) {}

private:
  std::shared_ptr<const Loaded> loaded;
};

/// Loads the kernels of a library that `tune export` wrote, from its C file. It needs no compiler.
std::vector<CompiledKernel> loadExport(const std::filesystem::path &source);

/// Calls `body` for ranges that together cover [0, count) once, and returns when all are done.
using ParallelFor = void (*)(std::int64_t count,
                             void (*body)(void *context, std::int64_t begin, std::int64_t end),
                             void *context);

/// Makes the CPU kernels that this thread calls run their loops on the caller's own threads. Null
/// returns to the library's pool.
void setParallelFor(ParallelFor replacement);

struct ResultsOptions {
  /// The space's file, if it is no longer where it was tuned. It also names the space for a filter
  /// that names none.
  std::string spaceFile;
  /// Exporting and loading a kernel start tune-compile. These are as in TunerOptions.
  std::filesystem::path workerFolder;
  Seconds timeout{30};
  EventHandler onEvent;
};

/// The dashboard, as one HTML page.
struct Dashboard {
  std::string html;
  std::int64_t studies = 0;
  std::int64_t storedTrials = 0;
  std::int64_t shownTrials = 0;
  std::vector<std::string> leftOut; ///< A sentence for each kind of thing that the page lacks.
};

/// One version of a dashboard that is rewritten while it is open.
struct PageRevision {
  std::string file; ///< The name of a script in the page's folder, which holds `script()`.
  std::string name; ///< Letters and digits.

  std::string script() const { return "window.tiletuneRevision = \"" + name + "\";\n"; }
};

/// Reads a database, and never changes it. A missing file reads as an empty one. In the reports
/// that it gives, `study.stale` says whether the space has been edited since. Only one thread may
/// use it at a time.
class Results {
public:
  explicit Results(const std::filesystem::path &database, ResultsOptions options = {});
  Results(Results &&) noexcept;
  Results &operator=(Results &&) noexcept;
  ~Results();

  /// The names of the spaces that have trials.
  std::vector<std::string> spaces();
  /// The winner for each problem, device, cache mode and thread count, from the version of its
  /// space that was tuned last. If `top` is above 0, up to that many trials of each.
  std::vector<TrialReport> best(const Filter &filter = {}, std::size_t top = 0);
  /// Also answers for a problem that was never tuned; see Lookup.h.
  std::vector<Answer> nearest(const Filter &filter);
  /// Visits the trials of every version, oldest first. If `top` is above 0, only that many of each
  /// study, fastest first.
  void forEachTrial(const Filter &filter, const TrialVisitor &visit, std::size_t top = 0);
  std::optional<TrialReport> trial(RowId id);

  /// Loads a trial that has a time. Throws InputError if it was only screened, and EnvironmentError
  /// if this machine cannot run it.
  CompiledKernel kernel(RowId trial);
  Export exportAs(ExportFormat format, const Filter &filter);
  /// For one space, or for all if `space` is empty.
  /// Once it is open, a page with a `revision` reloads whenever that is no longer the latest.
  Dashboard dashboard(const std::string &space = {}, const PageRevision &revision = {});
  /// Compares the times of these winners, as the baseline, with those of `newer`.
  RegressionReport compare(Results &newer, const Filter &filter = {}, double threshold = 0.05);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace tiletune::inline tuner
