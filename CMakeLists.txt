cmake_minimum_required(VERSION 3.25)
project(tiletune VERSION 0.1.0 LANGUAGES C CXX)

option(TILETUNE_CUDA "Build the CUDA runner if cuda.h is found" ON)
option(TILETUNE_WERROR "Treat compiler warnings as errors" OFF)
option(BUILD_TESTING "Build the tests and benchmarks if their libraries are found" ON)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Programs.cmake)

add_subdirectory(core)
add_subdirectory(transforms)
add_subdirectory(runtime)
add_subdirectory(results)
add_subdirectory(tuner)
