// Takes the place of CudaDevice.cpp in a build without cuda.h.

#include "core/Error.h"
#include "runtime/cuda/CudaDevice.h"

namespace tiletune {
namespace {

[[noreturn]] void refuse() {
  throw EnvironmentError("this tiletune was built without cuda.h; install the CUDA Toolkit 12 or "
                         "later, or run scripts/setup.sh, and build again");
}

} // namespace

std::vector<std::string> listCudaDevices() { refuse(); }
std::unique_ptr<Device> openCudaDevice(int) { refuse(); }

} // namespace tiletune
