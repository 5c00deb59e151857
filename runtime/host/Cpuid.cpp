#include "runtime/host/Cpuid.h"

#include <algorithm>
#include <array>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace tiletune::inline runtime_host {
namespace {

struct Word {
  std::uint32_t leaf;
  std::uint32_t subleaf;
  int index;
};

constexpr Word leaf1Ecx{1, 0, 2};
constexpr Word leaf7Ebx{7, 0, 1};
constexpr Word leaf7Ecx{7, 0, 2};
constexpr Word leaf7Edx{7, 0, 3};
constexpr Word leaf7Sub1Eax{7, 1, 0};
constexpr Word leaf7Sub1Edx{7, 1, 3};
constexpr Word extendedEcx{0x80000001, 0, 2};

// The bits of XCR0.
constexpr std::uint32_t ymmState = 0x6;
constexpr std::uint32_t zmmState = 0xe6;
constexpr std::uint32_t apxState = 1U << 19;

constexpr CpuidTest bit(std::string_view feature, Word word, int index, std::uint32_t state = 0) {
  return {feature, word.leaf, word.subleaf, word.index, 1U << index, 1, state};
}

// SSE2 is part of x86-64, and AVX10.1 adds no instruction to the AVX-512 sets that it implies. No
// kernel that passed uses AMX, since Linux allows that only to a process that has asked for it.
constexpr std::array tests = {
    bit("sse3", leaf1Ecx, 0),
    bit("pclmul", leaf1Ecx, 1),
    bit("ssse3", leaf1Ecx, 9),
    bit("fma", leaf1Ecx, 12, ymmState),
    bit("cx16", leaf1Ecx, 13),
    bit("sse4.1", leaf1Ecx, 19),
    bit("sse4.2", leaf1Ecx, 20),
    bit("crc32", leaf1Ecx, 20),
    bit("movbe", leaf1Ecx, 22),
    bit("popcnt", leaf1Ecx, 23),
    bit("aes", leaf1Ecx, 25),
    bit("avx", leaf1Ecx, 28, ymmState),
    bit("f16c", leaf1Ecx, 29, ymmState),
    bit("bmi", leaf7Ebx, 3),
    bit("avx2", leaf7Ebx, 5, ymmState),
    bit("bmi2", leaf7Ebx, 8),
    bit("avx512f", leaf7Ebx, 16, zmmState),
    bit("avx512dq", leaf7Ebx, 17, zmmState),
    bit("adx", leaf7Ebx, 19),
    bit("avx512ifma", leaf7Ebx, 21, zmmState),
    bit("avx512cd", leaf7Ebx, 28, zmmState),
    bit("sha", leaf7Ebx, 29),
    bit("avx512bw", leaf7Ebx, 30, zmmState),
    bit("avx512vl", leaf7Ebx, 31, zmmState),
    bit("avx512vbmi", leaf7Ecx, 1, zmmState),
    bit("avx512vbmi2", leaf7Ecx, 6, zmmState),
    bit("gfni", leaf7Ecx, 8),
    bit("vaes", leaf7Ecx, 9, ymmState),
    bit("vpclmulqdq", leaf7Ecx, 10, ymmState),
    bit("avx512vnni", leaf7Ecx, 11, zmmState),
    bit("avx512bitalg", leaf7Ecx, 12, zmmState),
    bit("avx512vpopcntdq", leaf7Ecx, 14, zmmState),
    bit("avx512vp2intersect", leaf7Edx, 8, zmmState),
    bit("avx512fp16", leaf7Edx, 23, zmmState),
    bit("sha512", leaf7Sub1Eax, 0, ymmState),
    bit("sm3", leaf7Sub1Eax, 1, ymmState),
    bit("sm4", leaf7Sub1Eax, 2, ymmState),
    bit("avxvnni", leaf7Sub1Eax, 4, ymmState),
    bit("avx512bf16", leaf7Sub1Eax, 5, zmmState),
    bit("avxifma", leaf7Sub1Eax, 23, ymmState),
    bit("avxvnniint8", leaf7Sub1Edx, 4, ymmState),
    bit("avxneconvert", leaf7Sub1Edx, 5, ymmState),
    bit("avxvnniint16", leaf7Sub1Edx, 10, ymmState),
    // LLVM divides APX into these.
    bit("ccmp", leaf7Sub1Edx, 21, apxState),
    bit("cf", leaf7Sub1Edx, 21, apxState),
    bit("egpr", leaf7Sub1Edx, 21, apxState),
    bit("ndd", leaf7Sub1Edx, 21, apxState),
    bit("nf", leaf7Sub1Edx, 21, apxState),
    bit("ppx", leaf7Sub1Edx, 21, apxState),
    bit("push2pop2", leaf7Sub1Edx, 21, apxState),
    bit("zu", leaf7Sub1Edx, 21, apxState),
    // The low byte of this word is the version of AVX10.
    CpuidTest{"avx10.2", 0x24, 0, 1, 0xff, 2, zmmState},
    bit("sahf", extendedEcx, 0),
    bit("lzcnt", extendedEcx, 5),
    bit("sse4a", extendedEcx, 6),
    bit("prfchw", extendedEcx, 8),
    bit("xop", extendedEcx, 11, ymmState),
    bit("fma4", extendedEcx, 16, ymmState),
    bit("tbm", extendedEcx, 21),
};

#ifdef __x86_64__
/// The low half of XCR0, or 0 where reading it would fault.
std::uint32_t savedRegisterState() {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  if (__get_cpuid(1, &eax, &ebx, &ecx, &edx) == 0 || (ecx & bit_OSXSAVE) == 0)
    return 0;
  __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
  return eax;
}

bool passes(const CpuidTest &test) {
  std::array<unsigned, 4> words{};
  auto &[eax, ebx, ecx, edx] = words;
  return __get_cpuid_count(test.leaf, test.subleaf, &eax, &ebx, &ecx, &edx) != 0 &&
         (words.at(test.word) & test.mask) >= test.least &&
         (test.state & ~savedRegisterState()) == 0;
}
#else
bool passes(const CpuidTest &) { return false; }
#endif

} // namespace

std::vector<CpuidTest> cpuidTestsFor(const std::vector<std::string> &features) {
  std::vector<CpuidTest> found;
  for (const CpuidTest &test : tests)
    if (std::ranges::count(features, test.feature) > 0)
      found.push_back(test);
  return found;
}

std::vector<std::string_view> missingInstructionSets(const std::vector<std::string> &features,
                                                     const Machine &host) {
  const std::string reported = "," + host.features + ",";
  std::vector<std::string_view> missing;
  for (const CpuidTest &test : cpuidTestsFor(features))
    if (reported.find(",-" + std::string(test.feature) + ",") != std::string::npos)
      missing.push_back(test.feature);
  return missing;
}

std::vector<std::string_view> missingInstructionSets(const std::vector<std::string> &features) {
  std::vector<std::string_view> missing;
  for (const CpuidTest &test : cpuidTestsFor(features))
    if (!passes(test))
      missing.push_back(test.feature);
  return missing;
}

} // namespace tiletune::inline runtime_host
