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

add_library(benchmark-workloads STATIC Workload.cpp)
target_link_libraries(benchmark-workloads PUBLIC benchmark-ratios tiletune-runtime)

# scripts/setup.sh peers installs these, and scripts/build.sh names their prefix.
find_library(PEERS_OPENBLAS openblas PATHS ${TILETUNE_PEERS}/lib NO_DEFAULT_PATH)
find_library(PEERS_DNNL dnnl PATHS ${TILETUNE_PEERS}/lib NO_DEFAULT_PATH)
if(TILETUNE_PEERS AND EXISTS "${PEERS_OPENBLAS}" AND EXISTS "${PEERS_DNNL}")
  add_executable(cpu-peers CpuLibraries.cpp CpuPeers.cpp)
  target_include_directories(cpu-peers SYSTEM PRIVATE ${TILETUNE_PEERS}/include)
  target_link_libraries(cpu-peers PRIVATE benchmark-workloads shared-LLVM ${PEERS_OPENBLAS}
                        ${PEERS_DNNL} ${TILETUNE_PEERS}/lib/libgomp.so.1)
  # At run time they get their prefix's libstdc++, which is newer than the one that is linked.
  target_link_options(cpu-peers PRIVATE -Wl,--allow-shlib-undefined)
  set_target_properties(cpu-peers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

if(TILETUNE_HAS_CUDA)
  add_program(gpu-peers
    SOURCES Cublas.cpp EventLoop.cpp GpuPeers.cpp
    LIBRARIES benchmark-workloads cuda-headers ${CMAKE_DL_LIBS})
endif()
add_subdirectory(report)
add_subdirectory(scaling)
add_subdirectory(search)
