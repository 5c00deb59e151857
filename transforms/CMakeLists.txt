find_program(MLIR_TBLGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
set(tablegen_folder ${PROJECT_BINARY_DIR}/tablegen)
file(MAKE_DIRECTORY ${tablegen_folder})

# tablegen(SOURCE KIND NAME): adds NAME.h.inc and NAME.cpp.inc to `generated`.
macro(tablegen source kind name)
  foreach(part IN ITEMS "decls;h" "defs;cpp")
    list(GET part 0 action)
    list(GET part 1 suffix)
    add_custom_command(OUTPUT ${tablegen_folder}/${name}.${suffix}.inc
      COMMAND ${MLIR_TBLGEN} -gen-${kind}-${action} -I "$<JOIN:${MLIR_INCLUDE_DIRS},;-I;>"
              ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${tablegen_folder}/${name}.${suffix}.inc
      DEPENDS ${source} COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND generated ${tablegen_folder}/${name}.${suffix}.inc)
  endforeach()
endmacro()

tablegen(ops/BuffersOp.td dialect BuffersDialect)
tablegen(ops/BuffersOp.td op BuffersOp)
tablegen(ops/TransformOps.td op TransformOps)

add_folder(transforms/support USES core PUBLIC llvm-headers)
add_folder(transforms/payload USES transforms/support)
add_folder(transforms/instrument USES transforms/support)
add_folder(transforms/schedule USES transforms/payload)
add_folder(transforms/passes USES transforms/support)
add_folder(transforms/fusion USES transforms/payload)
add_folder(transforms/kernels USES transforms/fusion)
add_folder(transforms/kernels/cpu USES transforms/kernels)
add_folder(transforms/kernels/gpu USES transforms/kernels)
# Only the sources of ops/ include generated code.
add_folder(transforms/ops USES transforms/kernels/cpu transforms/kernels/gpu SOURCES ${generated})
target_include_directories(tiletune-transforms-ops SYSTEM PRIVATE ${tablegen_folder})
add_folder(transforms/lowering USES transforms/payload)
add_folder(transforms/targets USES transforms/support)
add_folder(transforms/targets/cpu USES transforms/targets transforms/lowering)
add_folder(transforms/targets/gpu USES transforms/lowering)
add_folder(transforms/targets/cuda USES transforms/targets transforms/targets/gpu core/process)
add_folder(transforms
  USES transforms/ops transforms/passes transforms/schedule transforms/targets/cpu
       transforms/targets/cuda transforms/instrument core/process core/host)

add_program(tune-compile
  SOURCES main.cpp
  LIBRARIES tiletune-transforms CLI11::CLI11
  USES MLIR LLVM)

if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  # MLIR's TransformDialectExtension casts itself to the derived class while it is constructed.
  set_source_files_properties(ops/TransformOps.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
endif()
