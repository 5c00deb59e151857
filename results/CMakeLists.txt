add_library(tiletune-results STATIC
  CheckFormats.cpp
  Checks.cpp
  Database.cpp
  Import.cpp
  LaunchFacts.cpp
  Queries.cpp
  Rows.cpp
  Schema.cpp
  StudyStore.cpp
  TimeRatio.cpp
  TrialCsv.cpp
  TrialJson.cpp)
target_link_libraries(tiletune-results PUBLIC tiletune-core SQLiteCpp)
