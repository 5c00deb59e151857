add_library(tiletune-transforms STATIC
  Bufferize.cpp
  CallingConvention.cpp
  Compiler.cpp
  CpuGlue.cpp
  CpuLowering.cpp
  CudaLowering.cpp
  DiagnosticLog.cpp
  GpuLaunches.cpp
  GpuThreads.cpp
  HostBuild.cpp
  HostScalars.cpp
  LlvmBackend.cpp
  LowerPacks.cpp
  LowerVectors.cpp
  MathOps.cpp
  ParallelLoops.cpp
  Payload.cpp
  PayloadArithmetic.cpp
  PayloadOutline.cpp
  PayloadSignature.cpp
  Pipelines.cpp
  ProveAlignment.cpp
  Ptxas.cpp
  ReferenceLoops.cpp
  Schedule.cpp
  ScheduleAdvice.cpp)
target_link_libraries(tiletune-transforms PUBLIC tiletune-core llvm-headers)

add_program(tune-compile
  SOURCES main.cpp
  LIBRARIES tiletune-transforms CLI11::CLI11
  USES MLIR LLVM)
