add_library(tiletune-results STATIC
  CheckFormats.cpp
  Checks.cpp
  Database.cpp
  Import.cpp
  Journal.cpp
  LaunchFacts.cpp
  Queries.cpp
  Rows.cpp
  Schema.cpp
  StudyStore.cpp
  TimeRatio.cpp
  TrialCsv.cpp
  TrialJson.cpp
  merge/Merge.cpp
  merge/Row.cpp
  merge/StudyMerge.cpp
  merge/TrialMerge.cpp)
target_link_libraries(tiletune-results PUBLIC tiletune-core SQLiteCpp)
