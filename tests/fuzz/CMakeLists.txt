# scripts/fuzz.sh builds and runs these. Other builds only compile them, so that they stay whole.
option(TILETUNE_FUZZ "Link the fuzzers; needs clang" OFF)

add_library(fuzz-targets OBJECT ExpressionFuzzer.cpp PtxFuzzer.cpp RecordsFuzzer.cpp SpaceFuzzer.cpp)
target_link_libraries(fuzz-targets PRIVATE tiletune-tuner)
if(NOT TILETUNE_FUZZ)
  return()
endif()

# The readers alone are compiled again with the sanitizers, which takes a third of the time.
file(GLOB readers CONFIGURE_DEPENDS ../../core/io/*.cpp ../../tuner/expression/*.cpp
     ../../tuner/formats/*.cpp ../../tuner/space/*.cpp)
foreach(name Digest Error Interrupt Json Signature TargetTable Text Value process/Descriptor
             process/Process)
  list(APPEND readers ../../core/${name}.cpp)
endforeach()
add_library(fuzzed-readers STATIC ${readers})
target_include_directories(fuzzed-readers PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(fuzzed-readers SYSTEM PRIVATE ${RAPIDJSON_INCLUDE})
target_link_libraries(fuzzed-readers PUBLIC
  fmt::fmt nlohmann_json::nlohmann_json ${XXHASH_LIBRARY} ${ZLIB_ARCHIVE})
target_compile_options(fuzzed-readers PUBLIC
  -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
target_link_options(fuzzed-readers INTERFACE -fsanitize=fuzzer,address,undefined)

foreach(name Expression Records Space)
  string(TOLOWER ${name} lower)
  add_executable(fuzz-${lower} ${name}Fuzzer.cpp)
  target_link_libraries(fuzz-${lower} PRIVATE fuzzed-readers)
endforeach()

file(GLOB decoder CONFIGURE_DEPENDS ../../runtime/ptx/*.cpp ../../runtime/emulator/*/*.cpp)
add_executable(fuzz-ptx PtxFuzzer.cpp ${decoder})
target_link_libraries(fuzz-ptx PRIVATE fuzzed-readers)
