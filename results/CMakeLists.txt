add_library(tiletune-results STATIC
  Database.cpp
  Import.cpp
  LaunchFacts.cpp
  Queries.cpp
  Rows.cpp
  Schema.cpp
  StudyStore.cpp
  TrialJson.cpp)
target_link_libraries(tiletune-results PUBLIC tiletune-core SQLiteCpp)
