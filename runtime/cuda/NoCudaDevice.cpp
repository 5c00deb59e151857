// Takes the place of CudaDevice.cpp in a build without cuda.h.

#include "core/Error.h"
#include "runtime/cuda/CudaDevice.h"

std::unique_ptr<tiletune::Device> tiletune::openCudaDevice() {
  throw EnvironmentError("this tiletune was built without cuda.h; install the CUDA Toolkit 12 or "
                         "later, or run scripts/setup.sh, and build again");
}
