add_executable(report-benchmark ReportBenchmark.cpp SyntheticDatabase.cpp)
target_link_libraries(report-benchmark PRIVATE tiletune-results)
set_target_properties(report-benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(report-benchmark tune)
