// run-ptx emulator|gpu CASE OUTPUT: runs a kernel that scripts/outside-kernels.sh has left in the
// folder CASE, and writes its last buffer to the file OUTPUT. The emulator looks for races.

#include "core/Json.h"
#include "runtime/cuda/CudaContext.h"
#include "runtime/cuda/CudaProgram.h"
#include "runtime/emulator/EmulatedLaunch.h"
#include "runtime/emulator/machine/EncodedTensorMap.h"
#include "runtime/host/HostMemory.h"

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace tiletune {
namespace {

namespace fs = std::filesystem;
using Encoder = std::function<void(const TensorMap &, Address, void *)>;

std::string readFile(const fs::path &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw InputError("cannot read " + path.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

class PtxCase {
public:
  explicit PtxCase(const fs::path &folder)
      : facts(Json::parse(readFile(folder / "launch.json"))), ptx(readFile(folder / "kernel.ptx")),
        launch{facts.at("function"),
               facts.at("grid"),
               {facts.at("threads"), 1, 1},
               facts.at("shared_bytes")} {
    for (std::size_t i = 0; i < facts.at("buffers"); ++i)
      buffers.push_back(readFile(folder / fmt::format("{}.bin", i)));
  }

  std::string emulate() {
    std::vector<std::unique_ptr<Memory>> memories;
    std::vector<Region> regions;
    for (const std::string &contents : buffers) {
      memories.push_back(allocateOnHost(contents.size()));
      memories.back()->write(0, std::as_bytes(std::span(contents)));
      addresses.push_back(memories.back()->address());
      regions.push_back(
          {fmt::format("buffer {}", regions.size()), addresses.back(), contents.size()});
    }
    const std::vector<void *> pointers =
        fillParameters([](const TensorMap &map, Address buffer, void *to) {
          const EncodedTensorMap encoded = EncodedTensorMap::of(map, buffer);
          std::memcpy(to, &encoded, sizeof encoded);
        });
    DeviceProgram program(ptx, 90);
    EmulatedLaunch emulation(program, launch, regions, pointers.data());
    AccessCounts unused;
    for (std::int64_t cluster = 0; cluster < emulation.clusters(); ++cluster)
      emulation.runCluster(cluster, CheckLevel::Races, unused);
    return {reinterpret_cast<const char *>(bytesAt(addresses.back())), buffers.back().size()};
  }

  std::string runOnGpu() {
    const CudaContext context;
    const CudaDriver &driver = context.driver;
    if (context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) != 9)
      throw EnvironmentError("these kernels need a Hopper GPU");
    for (const std::string &contents : buffers) {
      CUdeviceptr address = 0;
      check(driver.allocate(&address, contents.size()), "allocating");
      check(driver.copyToDevice(address, contents.data(), contents.size()), "uploading");
      addresses.push_back(address);
    }
    const std::vector<void *> pointers =
        fillParameters([&](const TensorMap &map, Address buffer, void *to) {
          CUtensorMap encoded;
          check(encodeTensorMap(driver, map, buffer, encoded), "making a tensor map");
          std::memcpy(to, &encoded, sizeof encoded);
        });
    for (std::size_t i = 0; i < pointers.size(); ++i)
      launch.operands.push_back(static_cast<int>(i));
    const CudaProgram program(driver, loadCubin(driver, ptx), {launch});
    check(program.enqueue(pointers, context.stream), "launching");
    context.finish();
    std::string output = buffers.back();
    check(driver.copyToHost(output.data(), addresses.back(), output.size()), "downloading");
    return output;
  }

private:
  /// Each parameter has its bytes, and the places in them of addresses and of tensor maps.
  std::vector<void *> fillParameters(const Encoder &encode) {
    std::vector<void *> pointers;
    for (const Json &parameter : facts.at("parameters")) {
      std::string &bytes = parameters.emplace_back(
          boost::algorithm::unhex(parameter.at("bytes").get<std::string>()));
      for (const Json &place : parameter.at("buffers")) {
        const Address address = addresses.at(place.at("buffer"));
        void *to = &bytes.at(place.at("offset"));
        if (place.contains("box"))
          encode({0, 0, place.at("element_bytes"), place.at("sizes"), place.at("strides"),
                  place.at("box"), place.at("swizzle_bytes")},
                 address, to);
        else
          std::memcpy(to, &address, sizeof address);
      }
      pointers.push_back(bytes.data());
    }
    return pointers;
  }

  Json facts;
  std::string ptx;
  Launch launch;
  std::vector<std::string> buffers;
  std::vector<Address> addresses;
  std::deque<std::string> parameters;
};

} // namespace
} // namespace tiletune

int main(int count, char **words) try {
  const std::string_view device = count == 4 ? words[1] : "";
  if (device != "emulator" && device != "gpu")
    throw tiletune::InputError("usage: run-ptx emulator|gpu CASE OUTPUT");
  tiletune::PtxCase subject(words[2]);
  const std::string output = device == "gpu" ? subject.runOnGpu() : subject.emulate();
  return (std::ofstream(words[3], std::ios::binary) << output).flush() ? 0 : 1;
} catch (const std::exception &error) {
  std::fprintf(stderr, "run-ptx: %s\n", error.what());
  return 1;
}
