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

add_folder(core
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/Version.cpp
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE ${XXHASH_LIBRARY})
target_include_directories(tiletune-core PUBLIC ${PROJECT_SOURCE_DIR})
add_folder(core/process USES core PRIVATE ${CMAKE_DL_LIBS})
add_folder(core/io USES core/process PRIVATE ${ZLIB_ARCHIVE})
target_include_directories(tiletune-core-io SYSTEM PRIVATE ${RAPIDJSON_INCLUDE})

add_library(tiletune-core-host INTERFACE)
target_link_libraries(tiletune-core-host INTERFACE tiletune-core llvm-headers)
