#include "results/Schema.h"

#include <array>

namespace tiletune::inline results {
namespace {

constexpr const char *version1 = R"sql(
CREATE TABLE runs (
  id         INTEGER PRIMARY KEY,
  started_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  version    TEXT NOT NULL,
  command    TEXT NOT NULL,
  git_commit TEXT
);

CREATE TABLE studies (
  id           INTEGER PRIMARY KEY,
  key          TEXT NOT NULL UNIQUE,
  space        TEXT NOT NULL,
  space_digest TEXT NOT NULL,
  problem      TEXT NOT NULL,
  problem_key  TEXT NOT NULL,
  target       TEXT NOT NULL,
  device       TEXT NOT NULL,
  arch         TEXT NOT NULL,
  driver       TEXT,
  toolchain    TEXT NOT NULL,
  cache        TEXT NOT NULL,
  threads      INTEGER NOT NULL,
  source       TEXT NOT NULL,
  recipe       TEXT,
  bytes        REAL,
  flops        REAL,
  floor_us     REAL,
  copy_rate    REAL,
  winner       INTEGER REFERENCES trials,
  turn         INTEGER
);
CREATE INDEX studies_by_space ON studies (space, target, turn);
CREATE INDEX studies_by_problem ON studies (space, problem_key, device, turn);

CREATE TABLE trials (
  id           INTEGER PRIMARY KEY,
  study        INTEGER NOT NULL REFERENCES studies,
  run          INTEGER NOT NULL REFERENCES runs,
  date         TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  config       TEXT NOT NULL,
  config_key   TEXT NOT NULL,
  status       TEXT NOT NULL,
  stage        TEXT,
  reason       TEXT,
  note         TEXT,
  duplicate_of INTEGER REFERENCES trials,
  kernel       TEXT,
  time_us      REAL,
  low_us       REAL,
  high_us      REAL,
  finals       INTEGER,
  timeout_s    REAL,
  coverage     REAL,
  launches     TEXT,
  in_space     INTEGER NOT NULL DEFAULT 1,
  UNIQUE (study, config_key),
  CHECK ((status = 'ok') = (time_us IS NOT NULL))
);
CREATE INDEX trials_by_time ON trials (study, time_us);

CREATE TABLE samples (
  id       INTEGER PRIMARY KEY,
  trial    INTEGER NOT NULL REFERENCES trials,
  run      INTEGER NOT NULL REFERENCES runs,
  phase    TEXT NOT NULL,
  times_us TEXT NOT NULL
);
CREATE INDEX samples_by_trial ON samples (trial);

CREATE TABLE kernels (
  digest          TEXT PRIMARY KEY,
  code            BLOB NOT NULL,
  launches        TEXT NOT NULL,
  workspace_bytes INTEGER NOT NULL
);

CREATE VIEW current_studies AS
SELECT * FROM studies AS s
WHERE turn IS NOT NULL
  AND space_digest = (SELECT space_digest FROM studies
                      WHERE space = s.space AND target = s.target ORDER BY turn DESC LIMIT 1)
  AND NOT EXISTS (SELECT 1 FROM studies
                  WHERE space = s.space AND problem_key = s.problem_key AND device = s.device
                    AND turn > s.turn AND cache = s.cache AND threads = s.threads);

CREATE VIEW best AS
SELECT t.id, s.space, s.problem, s.target, s.device, s.cache, s.threads, t.config, t.time_us,
       t.low_us, t.high_us, s.bytes / t.time_us / 1e3 AS gb_per_s,
       s.flops / t.time_us / 1e3 AS gflop_per_s, s.arch, s.driver, s.toolchain, t.date,
       r.git_commit, s.space_digest
FROM current_studies AS s CROSS JOIN trials AS t ON t.id = s.winner JOIN runs AS r ON r.id = t.run;
)sql";

constexpr const char *version2 = R"sql(
ALTER TABLE studies ADD COLUMN space_file TEXT;
ALTER TABLE studies ADD COLUMN default_trial INTEGER;

CREATE TABLE checks (
  id           INTEGER PRIMARY KEY,
  run          INTEGER NOT NULL REFERENCES runs,
  date         TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  trial        INTEGER NOT NULL REFERENCES trials,
  turn         INTEGER,
  space_digest TEXT NOT NULL,
  toolchain    TEXT NOT NULL,
  baseline     TEXT NOT NULL,
  kernel       TEXT,
  verdict      TEXT NOT NULL,
  reason       TEXT,
  threshold    REAL NOT NULL,
  ratio        REAL,
  low          REAL,
  high         REAL,
  baseline_us  REAL,
  time_us      REAL,
  accepted     INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX checks_by_trial ON checks (trial);
)sql";

constexpr const char *version3 = R"sql(
ALTER TABLE runs ADD COLUMN uid TEXT;
ALTER TABLE trials ADD COLUMN replaces TEXT;
ALTER TABLE studies ADD COLUMN extra_pins TEXT;
ALTER TABLE studies ADD COLUMN tuned_at TEXT;
ALTER TABLE studies ADD COLUMN awaits_finals INTEGER NOT NULL DEFAULT 0;

UPDATE studies SET tuned_at = strftime('%Y-%m-%dT%H:%M:%fZ', dated.latest)
FROM (SELECT id, max((SELECT max(date) FROM trials WHERE study = s.id)) OVER (ORDER BY turn) AS latest
      FROM studies AS s WHERE turn IS NOT NULL) AS dated
WHERE dated.id = studies.id;
)sql";

constexpr const char *version4 = R"sql(
ALTER TABLE trials ADD COLUMN clock_mhz REAL;
ALTER TABLE studies ADD COLUMN multiprocessors INTEGER;
ALTER TABLE studies ADD COLUMN measurement_key TEXT;
ALTER TABLE studies ADD COLUMN valid REAL;
)sql";

constexpr const char *version5 = R"sql(
ALTER TABLE trials ADD COLUMN verification TEXT;
ALTER TABLE trials ADD COLUMN gaps TEXT;
ALTER TABLE trials ADD COLUMN blocks_run REAL;

DROP VIEW best;
CREATE VIEW best AS
SELECT t.id, s.space, s.problem, s.target, s.device, s.cache, s.threads, t.config, t.time_us,
       t.low_us, t.high_us, s.bytes / t.time_us / 1e3 AS gb_per_s,
       s.flops / t.time_us / 1e3 AS gflop_per_s, s.arch, s.driver, s.toolchain, t.date,
       r.git_commit, s.space_digest, coalesce(t.verification, 'earlier') AS verification, t.gaps
FROM current_studies AS s CROSS JOIN trials AS t ON t.id = s.winner JOIN runs AS r ON r.id = t.run
WHERE s.source != 'group';
)sql";

constexpr const char *version6 = R"sql(
ALTER TABLE trials ADD COLUMN metrics TEXT;
ALTER TABLE studies ADD COLUMN least_read REAL;
ALTER TABLE studies ADD COLUMN least_written REAL;
ALTER TABLE studies ADD COLUMN least_flops REAL;
ALTER TABLE studies ADD COLUMN flops_type TEXT;
ALTER TABLE studies ADD COLUMN footprint REAL;
ALTER TABLE studies ADD COLUMN peak_read REAL;
ALTER TABLE studies ADD COLUMN peak_write REAL;
ALTER TABLE studies ADD COLUMN peak_copy REAL;
ALTER TABLE studies ADD COLUMN peak_flops REAL;
ALTER TABLE studies ADD COLUMN fusion_groups TEXT;
)sql";

constexpr std::array steps = {version1, version2, version3, version4, version5, version6};

} // namespace

std::span<const char *const> migrations() { return steps; }

} // namespace tiletune::inline results
