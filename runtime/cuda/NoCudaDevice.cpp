// Takes the place of this folder's other sources in a build without cuda.h.

#include "core/Error.h"
#include "runtime/cuda/CudaDevice.h"
#include "runtime/cuda/CudaLauncher.h"

namespace tiletune::inline runtime_cuda {
namespace {

[[noreturn]] void refuse() {
  throw EnvironmentError("this tiletune was built without cuda.h; install the CUDA Toolkit 12 or "
                         "later, or run scripts/setup.sh, and build again");
}

} // namespace

std::vector<std::string> listCudaDevices() { refuse(); }
std::unique_ptr<Device> openCudaDevice(int) { refuse(); }
CudaLauncher makeCudaLauncher(const Kernel &, const std::vector<Operand> &,
                              const CubinRequirements &) {
  refuse();
}

} // namespace tiletune::inline runtime_cuda
