# The package for find_package(tiletune). Its library is shared and holds what it depends on, so
# that a program needs no other development package.

add_library(tiletune-lookup SHARED $<TARGET_OBJECTS:tiletune-tuner>
            $<TARGET_OBJECTS:tiletune-results> $<TARGET_OBJECTS:tiletune-core>)
add_library(tiletune::lookup ALIAS tiletune-lookup)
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

# These, and all that they include.
set(pending tuner/Lookup.h core/Error.h tuner/space/Problem.h)
set(installed "")
while(pending)
  list(POP_FRONT pending header)
  if(header IN_LIST installed)
    continue()
  endif()
  list(APPEND installed ${header})
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ../${header} DESTINATION include/tiletune/${folder} COMPONENT lookup)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../${header})
  file(STRINGS ../${header} includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
  list(APPEND pending ${includes})
endwhile()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(tiletune-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT tiletune NAMESPACE tiletune:: FILE tiletune-targets.cmake
        DESTINATION lib/cmake/tiletune COMPONENT lookup)
install(FILES tiletune-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tiletune-config-version.cmake
        DESTINATION lib/cmake/tiletune COMPONENT lookup)
