# What needs a real GPU. All of it travels in the bundle.

add_program(gpu-tests SOURCES GpuTest.cpp LIBRARIES tiletune-core-process GTest::gtest_main)
gtest_discover_tests(gpu-tests DISCOVERY_MODE PRE_TEST)

add_program(run-ptx SOURCES RunPtx.cpp
  LIBRARIES tiletune-runtime-emulator tiletune-runtime-cuda cuda-headers Boost::headers)

add_program(gpu-check
  SOURCES
    check/Archive.cpp
    check/OutsideChecks.cpp
    check/Parts.cpp
    check/Plan.cpp
    check/ResultChecks.cpp
    check/SpeedChecks.cpp
    check/Step.cpp
    check/Summary.cpp
    check/ToolChecks.cpp
    check/Trials.cpp
    check/main.cpp
  LIBRARIES tiletune-tuner CLI11::CLI11)
link_into_build(${CMAKE_CURRENT_SOURCE_DIR}/files share/tiletune/gpu-check)
