# The package for find_package(tiletune). Its library is shared and holds what it depends on, so
# that a program needs no other development package.

# It exports the symbols of these objects, which define what the installed headers declare. The rest
# is linked from archives, and hidden.
add_library(tiletune-lookup SHARED
  $<TARGET_OBJECTS:tiletune-core>
  $<TARGET_OBJECTS:tiletune-tuner>
  $<TARGET_OBJECTS:tiletune-tuner-expression>
  $<TARGET_OBJECTS:tiletune-tuner-space>
  "$<FILTER:$<TARGET_OBJECTS:tiletune-results>,INCLUDE,/(CheckFormats|TimeRatio)[.]cpp>"
  "$<FILTER:$<TARGET_OBJECTS:tiletune-tuner-loop>,INCLUDE,/Budget[.]cpp>"
  "$<FILTER:$<TARGET_OBJECTS:tiletune-tuner-search>,INCLUDE,/Strategy[.]cpp>")
add_library(tiletune::lookup ALIAS tiletune-lookup)
add_library(tiletune::tuner ALIAS tiletune-lookup)
# Debian's libz.a cannot go into a shared library.
find_package(ZLIB REQUIRED)
target_link_libraries(tiletune-lookup PRIVATE ZLIB::ZLIB tiletune-tuner)
target_link_options(tiletune-lookup PRIVATE -Wl,--exclude-libs,ALL)
target_compile_features(tiletune-lookup INTERFACE cxx_std_20)
target_include_directories(tiletune-lookup INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/tiletune>)
set_target_properties(tiletune-lookup PROPERTIES
  OUTPUT_NAME tiletune
  EXPORT_NAME lookup
  LINKER_LANGUAGE CXX
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tiletune-lookup EXPORT tiletune DESTINATION lib COMPONENT lookup)

set(headers
  # tuner/Tuner.h and tuner/Lookup.h, with all that they include.
  core/Error.h core/Interrupt.h core/Outcome.h core/Roofline.h core/Signature.h core/Statistics.h
  core/Target.h core/Time.h core/Value.h
  results/Check.h results/Filter.h results/Records.h results/TimeRatio.h
  tuner/Lookup.h tuner/Tuner.h tuner/export/Export.h tuner/loop/Budget.h tuner/loop/Event.h
  tuner/loop/Summary.h tuner/run/Options.h tuner/search/StrategyKind.h tuner/space/Shard.h
  # Programs call parseSettings from tuner/space/Problem.h. The others are only here for that header.
  core/Json.h core/Kernel.h core/Protocol.h tuner/expression/Expression.h tuner/space/Choices.h
  tuner/space/Formula.h tuner/space/Problem.h tuner/space/Space.h tuner/space/SpaceFile.h
  tuner/space/Template.h tuner/space/UserData.h tuner/space/ArrayReader.h core/io/JsonField.h)
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ../${header} DESTINATION include/tiletune/${folder} COMPONENT lookup)
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(tiletune-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT tiletune NAMESPACE tiletune:: FILE tiletune-targets.cmake
        DESTINATION lib/cmake/tiletune COMPONENT lookup)
install(FILES tiletune-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tiletune-config-version.cmake
        DESTINATION lib/cmake/tiletune COMPONENT lookup)
