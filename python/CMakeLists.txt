# The Python package. It is laid out like the bundle, with the extension module in lib/, so the
# library finds the programs and the shipped spaces beside it.

if(NOT SKBUILD)
  set(Python_EXECUTABLE ${TILETUNE_PYTHON})
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE
  KernelBinding.cpp Module.cpp OpenMp.cpp)
# Debian's libz.a cannot go into a shared library.
find_package(ZLIB REQUIRED)
target_link_libraries(_native PRIVATE ZLIB::ZLIB tiletune-tuner)
target_link_options(_native PRIVATE -Wl,--exclude-libs,ALL)

if(SKBUILD)
  include(Wheel.cmake)
  return()
endif()

# With build/python on PYTHONPATH, the package runs from the build folder.
set_target_properties(_native PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tiletune/lib)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} tiletune/*.py)
foreach(module IN LISTS modules ITEMS python/tiletune/_torch)
  link_into_build(${PROJECT_SOURCE_DIR}/${module} ${module})
endforeach()
link_into_build(${PROJECT_BINARY_DIR}/bin python/tiletune/bin)
link_into_build(${PROJECT_BINARY_DIR}/share python/tiletune/share)
file(CONFIGURE OUTPUT tiletune.dist-info/METADATA
     CONTENT "Name: tiletune\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT tiletune.dist-info/entry_points.txt
     CONTENT "[torch_dynamo_backends]\ntiletune = tiletune._torch.backend:backend\n")
