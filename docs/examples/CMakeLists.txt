# Also builds on its own, against an installed tiletune.
cmake_minimum_required(VERSION 3.20)
project(look-up LANGUAGES CXX)

if(NOT TARGET tiletune::lookup)
  find_package(tiletune 0.1 REQUIRED)
endif()

add_executable(look-up LookUp.cpp)
target_link_libraries(look-up PRIVATE tiletune::lookup)
set_target_properties(look-up PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
