find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "Not building the benchmarks; scripts/test.sh installs what they need")
  return()
endif()

add_library(benchmark-ratios STATIC Ratios.cpp)
target_link_libraries(benchmark-ratios PUBLIC tiletune-tuner benchmark::benchmark)

add_executable(tuner-benchmark TunerBenchmark.cpp)
target_link_libraries(tuner-benchmark PRIVATE benchmark-ratios)
target_compile_definitions(tuner-benchmark PRIVATE STOCK_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/stock")
set_target_properties(tuner-benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(TILETUNE_HAS_CUDA)
  add_program(gpu-peers
    SOURCES GpuPeers.cpp ../runtime/cuda/CudaDriver.cpp
    LIBRARIES benchmark-ratios cuda-headers ${CMAKE_DL_LIBS})
endif()
add_subdirectory(search)
