// The stand-in refuses what a real driver refuses, or would hang on. Other tests rely on that.

#include "runtime/cuda/CudaContext.h"

#include "llvm/BinaryFormat/ELF.h"

#include <gtest/gtest.h>

#include <future>

namespace tiletune {
namespace {

class StandIn : public testing::Test {
protected:
  CUfunction load(const char *name) const {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    check(driver.loadModule(&module, name), "loading");
    check(driver.getFunction(&function, module, name), "loading");
    return function;
  }

  CUresult launch(CUfunction function, unsigned sharedBytes = 0) const {
    auto address = reinterpret_cast<CUdeviceptr>(mailbox.data());
    void *parameters = &address;
    return driver.launch(function, 1, 1, 1, 1, 1, 1, sharedBytes, gpu.stream, &parameters, nullptr);
  }

  CUresult loadCubinFor(unsigned capability) const {
    llvm::ELF::Elf64_Ehdr header{.e_ident = {0x7f, 'E', 'L', 'F'}, .e_flags = capability << 8U};
    CUmodule module = nullptr;
    return driver.loadModule(&module, &header);
  }

  CudaContext gpu;
  const CudaDriver &driver = gpu.driver;
  /// The first word releases the hold. The stand-in goes on reading it after a test.
  static inline std::array<std::uint32_t, 6> mailbox = {1};
};

TEST_F(StandIn, AnotherThreadHasNoContext) {
  CUfunction nothing = load("tiletune_nothing");
  EXPECT_EQ(std::async(std::launch::async, [&] { return launch(nothing); }).get(),
            CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(launch(nothing), CUDA_SUCCESS);
}

TEST_F(StandIn, FunctionsAndStreamsBelongToTheirContext) {
  CUfunction nothing = load("tiletune_nothing");
  CUcontext other = nullptr;
  check(driver.retainContext(&other, 1), "opening");
  check(driver.setContext(other), "opening");
  EXPECT_EQ(launch(load("tiletune_nothing")), CUDA_ERROR_INVALID_HANDLE);
  gpu.stream = nullptr;
  EXPECT_EQ(launch(nothing), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(launch(load("tiletune_nothing")), CUDA_SUCCESS);
}

TEST_F(StandIn, ANonBlockingStreamNeedsItsOwnSynchronization) {
  CUevent event = nullptr;
  CUdeviceptr buffer = 0;
  float value = 0;
  check(driver.createStream(&gpu.stream, CU_STREAM_NON_BLOCKING), "setting up");
  check(driver.createEvent(&event, 0), "setting up");
  check(driver.allocate(&buffer, sizeof value), "setting up");
  check(driver.recordEvent(event, gpu.stream), "setting up");
  check(driver.synchronize(nullptr), "setting up");
  EXPECT_EQ(driver.elapsedTime(&value, event, event), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(driver.copyToHost(&value, buffer, sizeof value), CUDA_ERROR_ILLEGAL_STATE);
  gpu.finish();
  EXPECT_EQ(driver.elapsedTime(&value, event, event), CUDA_SUCCESS);
  EXPECT_EQ(driver.copyToHost(&value, buffer, sizeof value), CUDA_SUCCESS);
}

TEST_F(StandIn, ACubinMustSuitTheGpu) {
  EXPECT_EQ(loadCubinFor(90), CUDA_SUCCESS);
  for (const unsigned capability : {89, 91, 100})
    EXPECT_EQ(loadCubinFor(capability), CUDA_ERROR_NO_BINARY_FOR_GPU);
}

TEST_F(StandIn, MuchSharedMemoryNeedsTheOptIn) {
  constexpr auto optIn = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  CUfunction nothing = load("tiletune_nothing");
  EXPECT_EQ(launch(nothing, 48 << 10), CUDA_SUCCESS);
  EXPECT_EQ(launch(nothing, 49 << 10), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(driver.setFunctionAttribute(nothing, optIn, 228 << 10), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(driver.setFunctionAttribute(nothing, optIn, 49 << 10), CUDA_SUCCESS);
  EXPECT_EQ(launch(nothing, 49 << 10), CUDA_SUCCESS);
}

TEST_F(StandIn, NothingLoadsBehindAHeldStream) {
  CUfunction hold = load("tiletune_hold");
  CUfunction fresh = load("tiletune_nothing");
  mailbox[0] = 0;
  EXPECT_EQ(launch(hold), CUDA_SUCCESS);
  EXPECT_EQ(launch(fresh), CUDA_ERROR_ILLEGAL_STATE);
  EXPECT_EQ(loadCubinFor(90), CUDA_ERROR_ILLEGAL_STATE);
  EXPECT_EQ(launch(hold), CUDA_SUCCESS);
  mailbox[0] = 1;
  EXPECT_EQ(launch(fresh), CUDA_SUCCESS);
}

} // namespace
} // namespace tiletune
