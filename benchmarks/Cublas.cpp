#include "benchmarks/Cublas.h"

#include "core/Error.h"
#include "core/Process.h"

#include <dlfcn.h>
#include <sstream>

namespace tiletune {
namespace {

// From library_types.h and cublas_api.h.
constexpr int realF32 = 0;
constexpr int realF16 = 2;
constexpr int realBf16 = 14;
constexpr int computeInF32 = 68;
constexpr int notTransposed = 0;
constexpr int defaultAlgorithm = -1;

void *openIn(const std::string &folder) {
  for (const char *name : {"libcublas.so.13", "libcublas.so.12"})
    if (void *library = dlopen((folder + name).c_str(), RTLD_NOW))
      return library;
  return nullptr;
}

/// The folders of Python's package `nvidia`, into which PyTorch's dependencies install, one a line.
std::string wheelFolders() {
  try {
    return runCommand({"python3", "-c", R"(import nvidia; print(*nvidia.__path__, sep="\n"))"},
                      Seconds(20))
        .output;
  } catch (const EnvironmentError &) {
    return "";
  }
}

void *openLibrary() {
  const std::string toolkit = environmentVariable("CUDA_HOME").value_or("/usr/local/cuda");
  for (const std::string &folder : {std::string(), toolkit + "/lib64/"})
    if (void *library = openIn(folder))
      return library;
  std::istringstream folders(wheelFolders());
  for (std::string folder; std::getline(folders, folder);)
    for (const char *place : {"/cu13/lib/", "/cublas/lib/"})
      if (void *library = openIn(folder + place))
        return library;
  return nullptr;
}

} // namespace

Cublas::Cublas(const CudaContext &context) {
  void *library = openLibrary();
  if (!library) {
    problem = "libcublas.so.13 and .12 were not found; add their folder to LD_LIBRARY_PATH";
    return;
  }
  auto *create = reinterpret_cast<int (*)(void **)>(dlsym(library, "cublasCreate_v2"));
  auto *setStream =
      reinterpret_cast<int (*)(void *, CUstream)>(dlsym(library, "cublasSetStream_v2"));
  gemm = reinterpret_cast<Gemm>(dlsym(library, "cublasGemmEx"));
  if (!create || !setStream || !gemm || create(&handle) != 0 ||
      setStream(handle, context.stream) != 0)
    problem = "cuBLAS does not start with this driver";
}

/// cuBLAS counts by columns, so it is given the transposed product: C' += B' * A'.
void Cublas::multiply(const Workload &work, std::span<const CUdeviceptr> operands) const {
  const auto m = static_cast<int>(work.size("M"));
  const auto n = static_cast<int>(work.size("N"));
  const auto k = static_cast<int>(work.size("K"));
  const ElementType element = work.operands[0].type;
  const int narrow = element == ElementType::F16 ? realF16 : realBf16;
  const int type = element == ElementType::F32 ? realF32 : narrow;
  const float one = 1;
  if (const int status =
          gemm(handle, notTransposed, notTransposed, n, m, k, &one, operands[1], type, n,
               operands[0], type, k, &one, operands[2], realF32, n, computeInF32, defaultAlgorithm))
    throw EnvironmentError("cublasGemmEx failed with status " + std::to_string(status));
}

} // namespace tiletune
