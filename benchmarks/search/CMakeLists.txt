add_executable(search-quality Plot.cpp QualityBenchmark.cpp Subjects.cpp)
add_executable(search-costs CostBenchmark.cpp)
target_compile_definitions(search-quality PRIVATE
  TILETUNE_RECORDED_SPACES="${CMAKE_CURRENT_SOURCE_DIR}/spaces")
target_link_libraries(search-quality PRIVATE tiletune-tuner)
target_link_libraries(search-costs PRIVATE tiletune-tuner)
set_target_properties(search-quality search-costs PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
