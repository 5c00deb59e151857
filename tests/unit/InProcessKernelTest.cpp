#include "runtime/inprocess/InProcessKernel.h"

#include "core/process/Worker.h"
#include "runtime/cpu/CpuDevice.h"
#include "runtime/device/Elements.h"
#include "runtime/host/ElfObject.h"
#include "runtime/inprocess/LoadedObject.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <elf.h>
#include <filesystem>
#include <fstream>
#include <future>
#include <sys/wait.h>
#include <unistd.h>

namespace tiletune {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t rows = 64;
constexpr std::size_t columns = 4;
constexpr std::array<float, columns> offsets = {1.5, -2, 4, 0.25};

// The sine of an f64 is a call to the C library.
constexpr const char *payload = R"(
#each = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
func.func @wave(%in: tensor<64x4xf32>, %scale: f32) -> tensor<64x4xbf16> {
  %offsets = arith.constant dense<[1.5, -2.0, 4.0, 0.25]> : tensor<4xf32>
  %empty = tensor.empty() : tensor<64x4xbf16>
  %out = linalg.generic {indexing_maps = [#each, #column, #each],
                         iterator_types = ["parallel", "parallel"]}
      ins(%in, %offsets : tensor<64x4xf32>, tensor<4xf32>) outs(%empty : tensor<64x4xbf16>) {
  ^bb0(%x: f32, %offset: f32, %unused: bf16):
    %wide = arith.extf %x : f32 to f64
    %sine = math.sin %wide : f64
    %narrow = arith.truncf %sine : f64 to f32
    %scaled = arith.mulf %narrow, %scale : f32
    %sum = arith.addf %scaled, %offset : f32
    %rounded = arith.truncf %sum : f32 to bf16
    linalg.yield %rounded : bf16
  } -> tensor<64x4xbf16>
  return %out : tensor<64x4xbf16>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %tiled, %forall = transform.structured.tile_using_forall %op tile_sizes [2, 0]
        : (!op) -> (!op, !op)
    transform.yield
  }
}
)";

StoredKernel compileFor(const Machine &machine) {
  const Compile request{.sources = {{"wave.mlir", payload}}, .machine = machine};
  const Reply reply = Worker({TUNE_COMPILE, "--worker"}).call(request, {120s});
  const auto &compiled = std::get<Compiled>(std::get<Message>(reply));
  return {compiled.kernel, compiled.signature.operands, machine, compiled.cpuFeatures, 3};
}

/// Runs the kernel, and counts the elements of its result that are off by more than bf16 rounds.
int countErrors(InProcessKernel &kernel, float scale) {
  alignas(bufferAlignment) std::array<float, rows * columns> input{};
  alignas(bufferAlignment) std::array<std::byte, 2 * rows * columns> output{};
  alignas(bufferAlignment) std::array<std::byte, 4096> workspace{};
  for (std::size_t i = 0; i < input.size(); ++i)
    input[i] = static_cast<float>(i) + scale;
  output.fill(std::byte{0xff});
  kernel.run(std::array<void *, 4>{input.data(), &scale, output.data(), workspace.data()}, nullptr);
  int errors = 0;
  for (std::size_t i = 0; i < input.size(); ++i) {
    const double want = (std::sin(double{input[i]}) * scale) + offsets[i % columns];
    const double got = readElement(ElementType::BF16, &output[2 * i]);
    errors += std::abs(got - want) <= (std::abs(want) / 256) + 1e-5 ? 0 : 1;
  }
  return errors;
}

std::vector<std::string> importsOf(const std::string &code) {
  std::vector<std::string> names;
  for (const ElfObject::Section &section : readElfObject(code).sections)
    for (const ElfObject::Relocation &relocation : section.relocations)
      if (!relocation.symbol.section)
        names.push_back(relocation.symbol.name);
  return names;
}

std::ptrdiff_t countThreads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// `code` with a change to the header of each section of one type.
std::string withSections(std::string code, unsigned type, void (*change)(Elf64_Shdr &)) {
  Elf64_Ehdr header;
  std::memcpy(&header, code.data(), sizeof header);
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr section;
    char *place = &code[header.e_shoff + (i * sizeof section)];
    std::memcpy(&section, place, sizeof section);
    if (section.sh_type == type)
      change(section);
    std::memcpy(place, &section, sizeof section);
  }
  return code;
}

class InProcessKernelTest : public testing::Test {
protected:
  Machine host = openCpuDevice(1)->info().machine;
  StoredKernel stored = compileFor({Target::Cpu, "x86-64", host.triple});
};

TEST_F(InProcessKernelTest, RunsAParallelLoopWithLibmBf16AScalarAndConstants) {
  ASSERT_THAT(importsOf(stored.kernel.code), testing::IsSupersetOf({parallelForSymbol, "sin"}));
  const auto kernel = loadInProcess(stored);
  EXPECT_EQ(countErrors(*kernel, 3), 0);
  EXPECT_EQ(countErrors(*kernel, -0.5), 0);
}

TEST_F(InProcessKernelTest, RunsCodeThatUsesEveryFeatureOfThisCpu) {
  EXPECT_EQ(countErrors(*loadInProcess(compileFor(host)), 3), 0);
}

TEST_F(InProcessKernelTest, KernelsShareTheTunedNumberOfThreads) {
  const std::ptrdiff_t before = countThreads();
  auto first = loadInProcess(stored);
  const auto second = loadInProcess(stored);
  EXPECT_EQ(countThreads() - before, stored.threads - 1);
  first.reset();
  EXPECT_EQ(countErrors(*second, 3), 0);
}

TEST_F(InProcessKernelTest, TwoThreadsCallItAtOnce) {
  const auto kernel = loadInProcess(stored);
  const auto repeat = [&](float scale) {
    int errors = 0;
    for (int i = 0; i < 300; ++i)
      errors += countErrors(*kernel, scale);
    return errors;
  };
  std::future<int> other = std::async(std::launch::async, repeat, 2.0F);
  EXPECT_EQ(repeat(5), 0);
  EXPECT_EQ(other.get(), 0);
}

TEST_F(InProcessKernelTest, RunsAndUnloadsInTheChildOfAFork) {
  auto kernel = loadInProcess(stored);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(60);
    const int errors = countErrors(*kernel, 3);
    kernel.reset();
    _exit(std::min(errors, 1));
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(InProcessKernelTest, CodeIsNotWritable) {
  const LoadedObject object(readElfObject(stored.kernel.code), kernelImports());
  const auto entry = reinterpret_cast<std::uintptr_t>(object.entry());
  std::ifstream maps("/proc/self/maps");
  std::string permissions;
  for (std::string line; std::getline(maps, line);)
    if (std::stoull(line, nullptr, 16) <= entry)
      permissions = line.substr(line.find(' ') + 1, 3);
  EXPECT_EQ(permissions, "r-x");
}

TEST_F(InProcessKernelTest, ADamagedObjectIsAnInputError) {
  const std::string code = stored.kernel.code;
  std::string withoutEntry = code;
  withoutEntry.at(code.find(cpuEntrySymbol)) = 'x';
  const std::map<std::string, std::string> damaged = {
      {"empty", ""},
      {"truncated", code.substr(0, code.size() - 1)},
      {"not ELF", "x" + code.substr(1)},
      {"no entry", withoutEntry},
      {"contents outside the file",
       withSections(code, SHT_PROGBITS, [](Elf64_Shdr &section) { section.sh_offset = ~0UL; })},
      {"relocations outside their section",
       withSections(code, SHT_PROGBITS, [](Elf64_Shdr &section) { section.sh_size /= 8; })},
      {"alignment",
       withSections(code, SHT_PROGBITS, [](Elf64_Shdr &section) { section.sh_addralign = 24; })},
      {"no symbol table",
       withSections(code, SHT_RELA, [](Elf64_Shdr &section) { section.sh_link = 999; })}};
  for (const auto &[name, bytes] : damaged) {
    stored.kernel.code = bytes;
    EXPECT_THROW(loadInProcess(stored), InputError) << name;
  }
}

TEST_F(InProcessKernelTest, AMissingFunctionIsNamed) {
  stored.kernel.code.at(stored.kernel.code.find(parallelForSymbol)) = 'x';
  EXPECT_THAT([&] { loadInProcess(stored); },
              ThrowsMessage<EnvironmentError>(HasSubstr("xiletune_parallel_for")));
}

TEST_F(InProcessKernelTest, AMissingCpuFeatureIsAnEnvironmentError) {
  // No CPU has both.
  stored.cpuFeatures = {"xop", "avx512f"};
  const auto refuses =
      ThrowsMessage<EnvironmentError>(testing::ContainsRegex("this CPU lacks (xop|avx512f)"));
  EXPECT_THAT([&] { loadInProcess(stored); }, refuses);
  stored.cpuFeatures.clear();
  stored.machine.features = "+avx512f,-sse3,+xop";
  EXPECT_THAT([&] { loadInProcess(stored); }, refuses);
}

TEST_F(InProcessKernelTest, AKernelForAnotherKindOfCpuIsAnEnvironmentError) {
  stored.machine.triple = "aarch64-unknown-linux-gnu";
  EXPECT_THROW(loadInProcess(stored), EnvironmentError);
}

} // namespace
} // namespace tiletune
