// Times the stored CUDA winners beside cuMemcpyDtoD and cuBLAS. The database is $TUNE_DB, else
// tune.db.

#include "benchmarks/Cublas.h"
#include "benchmarks/EventLoop.h"
#include "benchmarks/Ratios.h"
#include "core/Error.h"
#include "runtime/cuda/CudaProgram.h"

#include <memory>

namespace tiletune {
namespace {

double targetOf(const Workload &work) {
  if (!work.multiplies())
    return work.space == "copy3d" ? 0.97 : 0.9;
  const std::int64_t size = work.size("M");
  const bool isSquare = size >= 4096 && work.size("N") == size && work.size("K") == size;
  const bool usesWgmma = !work.kernel.launches.front().tensorMaps.empty();
  if (!isSquare || sizeOf(work.operands[0].type) != 2)
    return 0;
  return usesWgmma ? 0.97 : 0.65;
}

class Contests {
public:
  /// Checks the winner and its peer, and registers them. What goes wrong fails only its own ratio.
  void enter(const Workload &work) {
    const std::string peer = work.multiplies() ? "cuBLAS" : "cuMemcpyDtoD";
    const std::size_t index = ratios.size();
    ratios.push_back({work.label + " against " + peer, work.label + "/" + peer,
                      work.label + "/winner", targetOf(work)});
    try {
      prepare(work, index);
    } catch (const std::exception &error) {
      ratios[index].failure = error.what();
    }
  }

  std::vector<Ratio> ratios;
  std::map<std::string, double> stored; ///< The seconds that `tune` measured.

private:
  void prepare(const Workload &work, std::size_t index) {
    const auto failed = [this, index](const std::string &why) { ratios[index].failure = why; };
    std::vector<CUdeviceptr> buffers;
    for (const std::vector<std::byte> &contents : work.data) {
      buffers.push_back(allocate(contents.size()));
      upload(buffers.back(), contents);
    }
    const CUdeviceptr output = buffers.back();
    buffers.push_back(allocate(work.kernel.workspaceBytes));
    const std::function<void()> winner = load(work.kernel, buffers);
    winner();
    const std::vector<std::byte> ours = download(output, work);
    work.check(ours, "the winner");
    loop.add(ratios[index].denominator, winner, failed);

    if (work.space == "copy3d")
      compareClocks(work, ratios[index].denominator);
    if (!work.multiplies()) {
      loop.add(ratios[index].numerator, copyLike(work), failed);
      return;
    }
    if (!cublas)
      cublas = std::make_unique<Cublas>(context);
    ratios[index].obstacle = cublas->complaint();
    if (!cublas->complaint().empty())
      return;
    upload(output, work.data.back());
    const auto peer = [this, &work, buffers] { cublas->multiply(work, buffers); };
    peer();
    work.compare(ours, download(output, work), "cuBLAS");
    loop.add(ratios[index].numerator, peer, failed);
  }

  /// The two clocks run at different moments, and only `tune` starts its kernel on an idle GPU. So
  /// they may differ by a few per cent, and by the few microseconds that a launch takes.
  void compareClocks(const Workload &work, std::string winner) {
    const double margin = 0.03 + (Micros(3) / work.storedTime);
    stored[work.label] = Seconds(work.storedTime).count();
    ratios.push_back({work.label + " by tune's clock", work.label, std::move(winner),
                      std::max(0.0, 1 - margin), 1 + margin});
  }

  CUdeviceptr allocate(std::size_t bytes) const {
    CUdeviceptr buffer = 0;
    check(context.driver.allocate(&buffer, std::max<std::size_t>(bytes, 1)), "allocating");
    return buffer;
  }

  void upload(CUdeviceptr buffer, Bytes contents) const {
    check(context.driver.copyToDevice(buffer, contents.data(), contents.size()), "copying");
  }

  std::vector<std::byte> download(CUdeviceptr output, const Workload &work) const {
    std::vector<std::byte> contents(work.operands.back().bytes());
    context.finish();
    check(context.driver.copyToHost(contents.data(), output, contents.size()), "copying");
    return contents;
  }

  std::function<void()> load(const Kernel &kernel, std::vector<CUdeviceptr> buffers) const {
    const CudaProgram program(context.driver, loadCubin(context.driver, kernel.code),
                              kernel.launches);
    return [this, program, buffers = std::move(buffers)]() mutable {
      std::vector<void *> values;
      values.reserve(buffers.size());
      for (CUdeviceptr &buffer : buffers)
        values.push_back(&buffer);
      check(program.enqueue(values, context.stream), "launching");
    };
  }

  /// A copy that reads and writes as many bytes as the workload.
  std::function<void()> copyLike(const Workload &work) const {
    const auto half = static_cast<std::size_t>(work.bytes / 2);
    const CUdeviceptr source = allocate(half);
    const CUdeviceptr target = allocate(half);
    check(context.driver.fill(source, 0x5a, half, context.stream), "filling");
    return [=, this] {
      check(context.driver.copyOnDevice(target, source, half, context.stream), "copying");
    };
  }

  CudaContext context;
  EventLoop loop{context};
  std::unique_ptr<Cublas> cublas;
};

bool hasPeer(const Workload &work) {
  const bool sumsInF32 = work.operands.back().type == ElementType::F32;
  return !work.multiplies() || (work.space == "matmul" && sumsInF32);
}

int run(int argc, char **argv) {
  Contests contests;
  const std::vector<Workload> workloads = loadWorkloads({.target = "cuda", .cache = "cold"});
  for (const Workload &work : workloads)
    if (hasPeer(work))
      contests.enter(work);
  return runAndCompare(argc, argv, contests.ratios, contests.stored);
}

} // namespace
} // namespace tiletune

int main(int argc, char **argv) {
  return tiletune::reportingErrors("gpu-peers", [&] { return tiletune::run(argc, argv); });
}
