// One of CUTLASS's warp-specialized f16 GEMMs, in clusters of two blocks. The host program needs no
// GPU. For M, N and K it prints the launch and the kernel's parameter as JSON, with the places of the
// tensor maps in it.

#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include <string>
#include <vector>

namespace gemm = cutlass::gemm;
namespace epilogue = cutlass::epilogue;

constexpr bool takesTurns = PING_PONG;
using Half = cutlass::half_t;
using Rows = cutlass::layout::RowMajor;
using Hopper = cutlass::arch::Sm90;
using Cores = cutlass::arch::OpClassTensorOp;
using Tile = cute::Shape<cute::Int<takesTurns ? 64 : 128>, cute::_128, cute::_64>;
using Cluster = cute::Shape<cute::_2, cute::_1, cute::_1>;

using Epilogue = epilogue::collective::CollectiveBuilder<
    Hopper, Cores, Tile, Cluster, epilogue::collective::EpilogueTileAuto, float, float, void, Rows, 8,
    Half, Rows, 8,
    std::conditional_t<takesTurns, epilogue::TmaWarpSpecialized,
                       epilogue::TmaWarpSpecializedCooperative>>::CollectiveOp;
using MainLoop = gemm::collective::CollectiveBuilder<
    Hopper, Cores, Half, Rows, 8, Half, Rows, 8, float, Tile, Cluster, gemm::collective::StageCount<4>,
    std::conditional_t<takesTurns, gemm::KernelTmaWarpSpecializedPingpong,
                       gemm::KernelTmaWarpSpecializedCooperative>>::CollectiveOp;
using Kernel = gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, MainLoop, Epilogue>;

template __global__ void cutlass::device_kernel<Kernel>(CUTLASS_GRID_CONSTANT const Kernel::Params);

/// Buffer i has the address (i + 1) << addressShift.
constexpr int addressShift = 32;
/// A map's first word holds this plus its number.
constexpr std::uint64_t mark = 0x7a7a7a7a7a7a7a00;
std::vector<std::string> maps;

template <typename Number>
std::string listOf(const Number *numbers, unsigned count) {
  std::string text;
  for (unsigned i = 0; i < count; ++i)
    text += (i == 0 ? "" : ", ") + std::to_string(numbers[i]);
  return "[" + text + "]";
}

/// Takes the driver's place.
CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType, cuuint32_t rank, void *address,
                                const cuuint64_t *sizes, const cuuint64_t *strides,
                                const cuuint32_t *box, const cuuint32_t *, CUtensorMapInterleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion,
                                CUtensorMapFloatOOBfill) {
  *map = {{mark + maps.size()}};
  maps.push_back("\"buffer\": " + std::to_string((std::uintptr_t(address) >> addressShift) - 1) +
                 ", \"element_bytes\": 2, \"sizes\": " + listOf(sizes, rank) +
                 ", \"strides\": " + listOf(strides, rank - 1) + ", \"box\": " + listOf(box, rank) +
                 ", \"swizzle_bytes\": " + std::to_string(swizzle == 0 ? 0 : 16 << swizzle));
  return CUDA_SUCCESS;
}

int main(int, char **words) {
  const int m = std::stoi(words[1]), n = std::stoi(words[2]), k = std::stoi(words[3]);
  const auto buffer = [](std::uintptr_t i) { return (Half *)((i + 1) << addressShift); };
  const Kernel::StrideD output{n, {}, m * n};
  Kernel::Arguments arguments{gemm::GemmUniversalMode::kGemm,
                              {m, n, k, 1},
                              {buffer(0), {k, {}, m * k}, buffer(1), {{}, n, k * n}},
                              {{1, 0}, nullptr, output, buffer(2), output}};
  arguments.hw_info.sm_count = 2; // So each block computes several tiles.
  const Kernel::Params parameter = Kernel::to_underlying_arguments(arguments, nullptr);
  const dim3 grid = Kernel::get_grid_shape(parameter);
  std::printf(R"({"grid": [%u, %u, %u], "threads": %u, "shared_bytes": %d, "parameters": [{"bytes": ")",
              grid.x, grid.y, grid.z, Kernel::get_block_shape().x, Kernel::SharedStorageSize);
  std::string places;
  for (std::size_t offset = 0; offset < sizeof parameter; ++offset) {
    const auto *byte = (const unsigned char *)&parameter + offset;
    std::printf("%02x", *byte);
    if (offset % 64 == 0 && *(const std::uint64_t *)byte - mark < maps.size())
      places += (places.empty() ? "{" : ", {") + maps[*byte] + ", \"offset\": " + std::to_string(offset) + "}";
  }
  std::printf(R"(", "buffers": [%s]}]})", places.c_str());
}
