add_library(tiletune-runtime STATIC
  Comparison.cpp
  DeviceComparison.cpp
  Elements.cpp
  GuardedBuffer.cpp
  HostMemory.cpp
  LaunchLimits.cpp
  Reference.cpp
  ReferenceCache.cpp
  ResidentDatasets.cpp
  Runner.cpp
  Sampling.cpp
  TestData.cpp
  Tolerances.cpp
  Workbench.cpp
  cpu/CacheEvictor.cpp
  cpu/CpuDevice.cpp
  cpu/HostLimits.cpp
  cpu/NativeCode.cpp
  cpu/ThreadPool.cpp
  emulator/AccessCounter.cpp
  emulator/DeviceProgram.cpp
  emulator/EmulatedDevice.cpp
  emulator/EmulatedLaunch.cpp
  emulator/EmulatedMemory.cpp
  emulator/KernelCheck.cpp
  emulator/RaceDetector.cpp
  emulator/ScalarIntrinsics.cpp
  emulator/TensorCore.cpp
  emulator/WarpIntrinsics.cpp)
target_link_libraries(tiletune-runtime
  PUBLIC tiletune-core
  PRIVATE llvm-headers Boost::context Eigen3::Eigen ${CMAKE_DL_LIBS})

if(TILETUNE_HAS_CUDA)
  target_sources(tiletune-runtime PRIVATE
    cuda/CudaDevice.cpp cuda/CudaDriver.cpp cuda/CudaStopwatch.cpp cuda/NvmlMonitor.cpp)
  target_link_libraries(tiletune-runtime PRIVATE cuda-headers)
else()
  target_sources(tiletune-runtime PRIVATE cuda/NoCudaDevice.cpp)
endif()

add_program(tune-run SOURCES main.cpp LIBRARIES tiletune-runtime USES LLVM)
