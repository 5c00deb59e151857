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

add_library(tiletune-transforms STATIC
  Bufferize.cpp
  CallingConvention.cpp
  Compiler.cpp
  CpuFeatures.cpp
  CpuGlue.cpp
  CpuLowering.cpp
  CudaLowering.cpp
  DiagnosticLog.cpp
  DynamicShared.cpp
  GpuLaunches.cpp
  GpuThreads.cpp
  HostBuild.cpp
  HostScalars.cpp
  LlvmBackend.cpp
  MathOps.cpp
  ParallelLoops.cpp
  Payload.cpp
  PayloadArithmetic.cpp
  PayloadOutline.cpp
  PayloadSignature.cpp
  Pipelines.cpp
  Ptxas.cpp
  ReferenceLoops.cpp
  Schedule.cpp
  ScheduleAdvice.cpp
  kernels/Computation.cpp
  kernels/Contraction.cpp
  kernels/CpuContraction.cpp
  kernels/CpuMap.cpp
  kernels/CpuPacking.cpp
  kernels/CpuReduce.cpp
  kernels/CpuRegisterTile.cpp
  kernels/Describe.cpp
  kernels/EmitControl.cpp
  kernels/EmitVectors.cpp
  kernels/EmitWarps.cpp
  kernels/GpuContraction.cpp
  kernels/GpuMap.cpp
  kernels/GpuReduce.cpp
  kernels/Index.cpp
  kernels/Map.cpp
  kernels/Reduction.cpp
  kernels/StagedOperand.cpp
  kernels/Transfer.cpp
  kernels/WarpProduct.cpp
  ops/BuffersOp.cpp
  ops/Replace.cpp
  ops/TransformOps.cpp
  passes/AsyncCopies.cpp
  passes/GuardEdges.cpp
  passes/LowerPacks.cpp
  passes/LowerVectors.cpp
  passes/PipelineCopies.cpp
  passes/ProveAlignment.cpp
  passes/SharedBuffers.cpp
  passes/StreamStores.cpp
  passes/SwizzleShared.cpp
  ${generated})
target_include_directories(tiletune-transforms SYSTEM PRIVATE ${tablegen_folder})
target_link_libraries(tiletune-transforms PUBLIC tiletune-core llvm-headers)

add_program(tune-compile
  SOURCES main.cpp
  LIBRARIES tiletune-transforms CLI11::CLI11
  USES MLIR LLVM)

if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  # MLIR's TransformDialectExtension casts itself to the derived class while it is constructed.
  set_source_files_properties(ops/TransformOps.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
endif()
