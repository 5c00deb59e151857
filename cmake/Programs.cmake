# The build folder is laid out like the bundle, so programs find everything relative to themselves.

function(link_into_build original link)
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  file(REMOVE ${PROJECT_BINARY_DIR}/${link})
  if(original)
    file(CREATE_LINK ${original} ${PROJECT_BINARY_DIR}/${link} SYMBOLIC)
  endif()
endfunction()

link_into_build(${PROJECT_SOURCE_DIR}/search-spaces share/tiletune/search-spaces)
link_into_build("${TILETUNE_PTXAS}" libexec/tiletune/ptxas)
link_into_build("${TILETUNE_LIBDEVICE}" libexec/tiletune/libdevice.10.bc)

# Debian's targets for the archives drag in libLLVM.so, so the files are named. lld takes them in
# any order.
file(GLOB static_llvm ${LLVM_LIBRARY_DIR}/libLLVM*.a)
file(GLOB static_mlir ${LLVM_LIBRARY_DIR}/libMLIR*.a)
add_library(static-LLVM INTERFACE)
target_link_libraries(static-LLVM INTERFACE ${static_llvm} -l:libz.a -l:libzstd.a ${CMAKE_DL_LIBS})
add_library(static-MLIR INTERFACE)
target_link_libraries(static-MLIR INTERFACE ${static_mlir})

# MLIR registers each of LLVM's back ends, which would link them all: two fifths of tune-compile.
# Empty registrations keep out those that no kernel is compiled with. MLIR calls SPIR-V's directly.
set(unused_back_ends ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused_back_ends NVPTX SPIRV X86)
set(registrations "")
foreach(back_end IN LISTS unused_back_ends)
  foreach(part IN ITEMS AsmParser AsmPrinter Target TargetInfo TargetMC)
    string(APPEND registrations "void LLVMInitialize${back_end}${part}(void) {}\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT UnusedBackEnds.c CONTENT "${registrations}")
target_sources(static-MLIR INTERFACE ${PROJECT_BINARY_DIR}/UnusedBackEnds.c)

add_library(shared-LLVM INTERFACE)
target_link_libraries(shared-LLVM INTERFACE LLVM)
add_library(shared-MLIR INTERFACE)
target_link_libraries(shared-MLIR INTERFACE $<IF:$<TARGET_EXISTS:MLIR>,MLIR,static-MLIR>)

add_custom_target(bundle-programs)

# add_program(NAME SOURCES ... LIBRARIES ... [USES MLIR LLVM])
# Builds bin/NAME against the shared MLIR and LLVM, which links in a moment. On request
# (the target bundle-programs) it also links the same objects into bundle-bin/NAME, statically.
function(add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;USES")
  add_library(${name}-objects OBJECT ${arg_SOURCES})
  target_link_libraries(${name}-objects PUBLIC ${arg_LIBRARIES})

  add_executable(${name})
  list(TRANSFORM arg_USES PREPEND shared- OUTPUT_VARIABLE shared)
  target_link_libraries(${name} PRIVATE ${name}-objects ${shared})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

  add_executable(${name}-static EXCLUDE_FROM_ALL)
  list(TRANSFORM arg_USES PREPEND static- OUTPUT_VARIABLE static)
  target_link_libraries(${name}-static PRIVATE ${name}-objects ${static})
  target_link_options(${name}-static PRIVATE
    -s -Wl,--gc-sections,--as-needed,--disable-new-dtags)
  set_target_properties(${name}-static PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bundle-bin
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH $ORIGIN/../lib)
  add_dependencies(bundle-programs ${name}-static)
endfunction()
