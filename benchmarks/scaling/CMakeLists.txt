set(folder ${CMAKE_CURRENT_BINARY_DIR}/stand-in)
add_executable(stand-in-worker StandInWorker.cpp)
target_link_libraries(stand-in-worker PRIVATE tiletune-core-process)
set_target_properties(stand-in-worker PROPERTIES OUTPUT_NAME tune-run RUNTIME_OUTPUT_DIRECTORY ${folder})
file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK tune-run ${folder}/tune-compile SYMBOLIC)

add_executable(scaling-benchmark ScalingBenchmark.cpp)
target_link_libraries(scaling-benchmark PRIVATE benchmark-ratios)
target_compile_definitions(scaling-benchmark PRIVATE
  STAND_IN_FOLDER="${folder}" STAND_IN_SPACE="${CMAKE_CURRENT_SOURCE_DIR}/stand-in.json")
set_target_properties(scaling-benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(scaling-benchmark stand-in-worker tune tune-compile tune-run)
