file(GLOB_RECURSE versioned CONFIGURE_DEPENDS
     *.cpp *.h ../transforms/*.cpp ../transforms/*.h ../transforms/*.td
     ../runtime/*.cpp ../runtime/*.h)
add_custom_command(
  OUTPUT Version.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DRELEASE=${PROJECT_VERSION}
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/Version.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake
  DEPENDS ${versioned} ../cmake/WriteVersion.cmake ../CMakeLists.txt
  VERBATIM)

add_library(tiletune-core STATIC
  ComparisonKernel.cpp
  Descriptor.cpp
  DeviceLock.cpp
  Digest.cpp
  Error.cpp
  Interrupt.cpp
  Json.cpp
  Kernel.cpp
  Process.cpp
  Protocol.cpp
  Relay.cpp
  Signature.cpp
  Statistics.cpp
  Text.cpp
  Value.cpp
  Worker.cpp
  WorkerLoop.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Version.cpp)
target_include_directories(tiletune-core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tiletune-core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE ${XXHASH_LIBRARY})
