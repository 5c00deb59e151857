# Finds the libraries. scripts/setup.sh installs them.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)
find_package(CLI11 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
# Static, like xxHash, so that a bundle needs neither.
find_library(ZLIB_ARCHIVE NAMES libz.a z REQUIRED)
find_library(XXHASH_LIBRARY NAMES libxxhash.a xxhash REQUIRED)

find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config NAMES_PER_DIR)
if(LLVM_CONFIG)
  execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_prefix
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT MLIR_DIR AND EXISTS ${llvm_prefix}/lib/libMLIRIR.a
   AND NOT EXISTS ${llvm_prefix}/lib/libMLIR.so)
  # conda-forge's MLIR without its shared library, whose absence MLIR's own CMake package refuses.
  find_package(LLVM CONFIG HINTS ${llvm_prefix})
  set(MLIR_FOUND ${LLVM_FOUND})
  set(MLIR_INCLUDE_DIRS ${LLVM_INCLUDE_DIRS})
else()
  find_package(MLIR CONFIG HINTS ${llvm_prefix})
endif()
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "tiletune needs MLIR 22. Run scripts/setup.sh, or set MLIR_DIR.")
endif()

add_library(llvm-headers INTERFACE)
target_include_directories(llvm-headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
# MLIR's headers must see what the library was built with.
if(NOT LLVM_ENABLE_ASSERTIONS)
  target_compile_definitions(llvm-headers INTERFACE NDEBUG)
endif()

if(EXISTS ${LLVM_TOOLS_BINARY_DIR}/ld.lld)
  add_link_options(-B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld)
endif()

# CUDA is optional. The runner needs only its headers, and the compiler only ptxas and libdevice.
if(TILETUNE_CUDA)
  set(cuda_roots ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH})
  find_program(TILETUNE_PTXAS ptxas HINTS ${cuda_roots} PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(TILETUNE_PTXAS)
    file(REAL_PATH ${TILETUNE_PTXAS} ptxas)
    cmake_path(GET ptxas PARENT_PATH cuda_bin)
    list(APPEND cuda_roots ${cuda_bin}/..)
  endif()
  find_path(TILETUNE_CUDA_INCLUDE cudaTypedefs.h HINTS ${cuda_roots} PATHS /usr/local/cuda
            PATH_SUFFIXES include targets/x86_64-linux/include)
  find_file(TILETUNE_LIBDEVICE libdevice.10.bc HINTS ${cuda_roots} PATH_SUFFIXES nvvm/libdevice)
endif()

set(TILETUNE_HAS_CUDA OFF)
if(TILETUNE_CUDA AND TILETUNE_CUDA_INCLUDE)
  file(STRINGS ${TILETUNE_CUDA_INCLUDE}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
  if(cuda_version GREATER_EQUAL 12000)
    set(TILETUNE_HAS_CUDA ON)
    add_library(cuda-headers INTERFACE)
    target_include_directories(cuda-headers SYSTEM INTERFACE ${TILETUNE_CUDA_INCLUDE})
  endif()
endif()
if(NOT TILETUNE_HAS_CUDA)
  message(STATUS "No cuda.h of CUDA 12 or later: building for the CPU only")
endif()
