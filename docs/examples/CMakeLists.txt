# Also builds on its own, against an installed tiletune.
cmake_minimum_required(VERSION 3.20)
project(tiletune-examples LANGUAGES CXX)

if(NOT TARGET tiletune::lookup)
  find_package(tiletune 0.2 REQUIRED)
endif()

add_executable(look-up LookUp.cpp)
target_link_libraries(look-up PRIVATE tiletune::lookup)

find_package(Threads REQUIRED)
add_executable(tune-and-run TuneAndRun.cpp)
target_link_libraries(tune-and-run PRIVATE tiletune::tuner Threads::Threads)

set_target_properties(look-up tune-and-run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
