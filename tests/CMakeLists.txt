find_package(GTest)
find_package(rapidcheck QUIET)
find_program(PYTEST NAMES pytest-3 pytest NAMES_PER_DIR)
find_program(LIT NAMES lit lit.py HINTS ${LLVM_TOOLS_BINARY_DIR} ${llvm_prefix}/build/utils/lit)
if(NOT TARGET GTest::gmock OR NOT rapidcheck_FOUND OR NOT PYTEST OR NOT LIT)
  message(STATUS "Not building the tests; scripts/test.sh installs what they need")
  return()
endif()
include(GoogleTest)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE
  tiletune-tuner tiletune-runtime shared-LLVM GTest::gmock GTest::gtest_main rapidcheck)
set_property(SOURCE unit/DeviceComparisonTest.cpp unit/InProcessKernelTest.cpp
                    unit/SynchronizationTest.cpp unit/TunerTest.cpp
             PROPERTY COMPILE_DEFINITIONS TUNE_COMPILE="${PROJECT_BINARY_DIR}/bin/tune-compile")
add_dependencies(unit-tests tune-run)
if(NOT TILETUNE_SANITIZE_QUICK)
  add_dependencies(unit-tests tune-compile)
endif()
# For the sanitizers' builds, below.
set(sanitized_test LABELS quick FIXTURES_REQUIRED reports)
gtest_discover_tests(unit-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 ${sanitized_test})

add_test(NAME lit COMMAND ${LIT} -v --param build=${PROJECT_BINARY_DIR}
                          --param llvm=${LLVM_TOOLS_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/lit)

file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file IN LISTS cli_tests)
  cmake_path(GET file STEM name)
  add_test(NAME cli.${name} COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${file})
  set_tests_properties(cli.${name} PROPERTIES
    TIMEOUT 900 COST 100 ENVIRONMENT TILETUNE_BUILD=${PROJECT_BINARY_DIR})
endforeach()

if(TILETUNE_PYTHON AND NOT CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
  foreach(file IN LISTS python_tests)
    cmake_path(GET file STEM name)
    add_test(NAME python.${name} COMMAND ${TILETUNE_PYTHON} -B -m pytest -q -p no:cacheprovider -p no:logging ${file})
    set_tests_properties(python.${name} PROPERTIES
      TIMEOUT 3600 COST 200 ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;TILETUNE_BUILD=${PROJECT_BINARY_DIR}")
  endforeach()
endif()

if(TILETUNE_HAS_CUDA)
  # A libcuda.so.1 for the tests alone. Nothing installs or bundles it.
  add_library(stand-in-driver SHARED
    stand-in/Driver.cpp stand-in/StandInGpu.cpp stand-in/StandInModule.cpp stand-in/StandInStreams.cpp)
  target_link_libraries(stand-in-driver PRIVATE tiletune-runtime shared-LLVM llvm-headers cuda-headers)
  set_target_properties(stand-in-driver PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)

  add_library(stand-in-nvml SHARED stand-in/Nvml.cpp)
  set_target_properties(stand-in-nvml PROPERTIES
    OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)

  # It links the stand-in, so that is the libcuda.so.1 which the runner's code opens.
  add_executable(stand-in-tests stand-in/LibraryTest.cpp stand-in/RulesTest.cpp)
  target_compile_definitions(stand-in-tests PRIVATE TILETUNE_BUILD="${PROJECT_BINARY_DIR}")
  target_link_options(stand-in-tests PRIVATE -Wl,--no-as-needed)
  target_link_libraries(stand-in-tests PRIVATE
    stand-in-driver tiletune-tuner tiletune-runtime shared-LLVM llvm-headers cuda-headers GTest::gtest_main)
  gtest_discover_tests(stand-in-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES= ${sanitized_test})

  add_subdirectory(gpu)
endif()
if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  # `tune` survives a worker that a sanitizer stops, so the preset has reports written to this folder.
  set(reports ${PROJECT_BINARY_DIR}/reports)
  add_test(NAME no-sanitizer-report COMMAND sh -c [[! find "$0" -type f -exec cat {} + | grep .]] ${reports})
  add_test(NAME clear-sanitizer-reports COMMAND sh -c [[rm -rf "$0" && mkdir "$0"]] ${reports})
  set_tests_properties(clear-sanitizer-reports PROPERTIES FIXTURES_SETUP reports)
  set_tests_properties(no-sanitizer-report PROPERTIES FIXTURES_CLEANUP reports)
  list(TRANSFORM cli_tests REPLACE ".*/(.*)\\.py" "cli.\\1")
  set_tests_properties(lit ${cli_tests} PROPERTIES FIXTURES_REQUIRED reports TIMEOUT 1800)
endif()
if(TILETUNE_SANITIZE_QUICK)
  # scripts/sanitize.sh builds this target, and runs the tests that are labelled `quick`.
  add_custom_target(sanitized-programs)
  add_dependencies(sanitized-programs look-up tune tune-run unit-tests)
  if(TILETUNE_HAS_CUDA)
    add_dependencies(sanitized-programs stand-in-driver stand-in-nvml stand-in-tests)
  endif()
  set_tests_properties(cli.test_cuda_runner cli.test_export cli.test_queries cli.test_report
                       cli.test_tuning PROPERTIES LABELS quick)
  # Eigen is unusably slow without inlining.
  target_compile_options(tiletune-tuner-search PRIVATE -O1)
endif()
add_subdirectory(fuzz)
