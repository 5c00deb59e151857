#include "core/Protocol.h"

#include "core/Error.h"
#include "core/Text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json &out, const std::optional<T> &value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json &in, std::optional<T> &value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};

template <typename Period>
struct nlohmann::adl_serializer<std::chrono::duration<double, Period>> {
  using Duration = std::chrono::duration<double, Period>;
  static void to_json(json &out, Duration value) { out = value.count(); }
  static void from_json(const json &in, Duration &value) { value = Duration(in.get<double>()); }
};

namespace tiletune::inline core {

// Databases and exports hold the STORED_FIELDS under these names. One that an old one lacks keeps
// its default.
#define STORED_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
#define FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE
STORED_FIELDS(Machine, target, arch, triple, features)
FIELDS(DeviceInfo, name, driver, machine, host, threads, cudaVersion, cacheBytes,
       peakBytesPerSecond, hostName, multiprocessors, isEmulated)
FIELDS(GpuList, names)
STORED_FIELDS(StridedView, shape, strides, offset)
STORED_FIELDS(Operand, kind, type, shape, view, isReadOnly, isConstant, batchName)
FIELDS(Arithmetic, kind, typicalError, worstError, exactIntegers, reductionLength, reducesByProduct,
       leadingTerms, leadingTermsCancel, integerError, shiftsByData, truncationError, weightError,
       weighsByScores)
FIELDS(Signature, operands, arithmetic, flops, results, maskedFlops, flopsType, touchedShares)
FIELDS(MinimumWork, bytesRead, bytesWritten, operations, type)
FIELDS(DeviceLimits, footprint, type, readRate, writeRate, copyRate, peak)
FIELDS(MeasureLimits, footprint, type)
STORED_FIELDS(ArrayFile, path, tensor, digest)
STORED_FIELDS(ArgumentSpec, shape, low, high, file, isConstant, batchName)
FIELDS(Tolerance, relative, absolute)
STORED_FIELDS(TensorMap, operand, offsetBytes, elementBytes, sizes, strides, box, swizzleBytes)
STORED_FIELDS(Launch, function, grid, block, dynamicSharedBytes, operands, registers, spillBytes,
              staticSharedBytes, tiles, loadBits, storeBits, tensorMaps, clusterSize)
STORED_FIELDS(Kernel, code, launches, workspaceBytes, hostCode, metrics)
FIELDS(Failure, status, stage, reason)
FIELDS(Measurement, samples, clockMhz)
FIELDS(GlobalTraffic, requests, sectors, bytes)
FIELDS(AccessCounts, loads, stores, sharedRequests, bankConflicts, activeThreads)
FIELDS(Checked, coverage, counts, blocksRun)
FIELDS(Snapshot, stage, text, pipeline, needsOurOps)
FIELDS(Progress, stage, index)
FIELDS(Warning, text)
FIELDS(Fault, isInput, message)
FIELDS(Deadline, limit, perStep)
FIELDS(WorkerEnd, cause, progress, description)
FIELDS(LockDevice, shared)
FIELDS(Relay, frame, deadline, lease)
FIELDS(DescribeToolchain, target)
FIELDS(Toolchain, versions, ptxasPath, cudaVersion)
STORED_FIELDS(Source, name, text)
FIELDS(Compile, mode, sources, entry, arguments, machine, keepsPtx, snapshots, assemble,
       checksAccesses)
STORED_FIELDS(Recipe, sources, entry, arguments, machine)
STORED_FIELDS(PackagedKernel, kernel, operands, results, machine, cpuFeatures, threads, toolchain,
              problem, time)
FIELDS(Diagnostic, file, line, column, message)
FIELDS(Compiled, kernel, signature, warnings, cpuFeatures, facts)
FIELDS(CompileFailure, status, stage, diagnostics)
FIELDS(OpenDevice, target, threads, cache, timing, emulatedArch, gpu, profiled, allBlocks)
FIELDS(OperandData, operand, name, bytes)
FIELDS(Prepare, signature, reference, arguments, tolerance, comparison, instrumented, facts, given,
       expected)
FIELDS(Prepared, bytes, floor, gaps, minimum)
FIELDS(Measure, kernel, best, verifiesFully, timing)
FIELDS(Retime, kernels, copyBytes, allowance, seed)
FIELDS(Retimed, kernels, copy)
FIELDS(DeviceLost, reason)
#undef FIELDS
#undef STORED_FIELDS

namespace {

using nlohmann::json;
using Length = std::uint32_t;
constexpr Length maxFrameBytes = 1U << 30;
// No text starts so, and the newline gets a frame past a launcher that holds output back by lines.
constexpr char frameStart = '\x02';
constexpr char frameEnd = '\n';
constexpr std::size_t headerBytes = 1 + sizeof(Length);

[[noreturn]] void refuse(std::string_view bytes) {
  const std::string text(bytes.begin(), std::ranges::find_if(bytes, [](char letter) {
                           return letter < ' ' || letter > '~';
                         }));
  throw ProtocolError("a worker's output is not tiletune's protocol: '" + abbreviate(text, 60) +
                      "'");
}

template <std::size_t Index = 0>
Message decodeAlternative(std::size_t index, const json &body) {
  if constexpr (Index == std::variant_size_v<Message>) {
    throw ProtocolError("a worker sent a message of an unknown kind");
  } else {
    using Alternative = std::variant_alternative_t<Index, Message>;
    if (index != Index)
      return decodeAlternative<Index + 1>(index, body);
    if constexpr (std::is_empty_v<Alternative>)
      return Alternative{};
    else
      return body.get<Alternative>();
  }
}

} // namespace

std::string encodeFrame(const Message &message) {
  json body;
  std::visit(
      [&]<typename Alternative>(const Alternative &alternative) {
        if constexpr (!std::is_empty_v<Alternative>)
          body = alternative;
      },
      message);
  // MessagePack carries strings as raw bytes, so object code needs no escaping.
  std::string frame(headerBytes, frameStart);
  json::to_msgpack(json::array({message.index(), std::move(body)}), frame);
  const auto length = static_cast<Length>(frame.size() - headerBytes);
  std::memcpy(&frame[1], &length, sizeof length);
  frame += frameEnd;
  return frame;
}

std::optional<Message> takeFrame(std::string &buffer) {
  if (!buffer.empty() && buffer[0] != frameStart)
    refuse(buffer);
  if (buffer.size() < headerBytes)
    return std::nullopt;
  Length length = 0;
  std::memcpy(&length, &buffer[1], sizeof length);
  const std::size_t end = headerBytes + length;
  if (length > maxFrameBytes || (buffer.size() > end && buffer[end] != frameEnd))
    throw ProtocolError("a worker's message is damaged: it has the wrong length");
  if (buffer.size() <= end)
    return std::nullopt;
  try {
    const json frame = json::from_msgpack(std::string_view(buffer).substr(headerBytes, length));
    buffer.erase(0, end + 1);
    return decodeAlternative(frame.at(0).get<std::size_t>(), frame.at(1));
  } catch (const json::exception &error) {
    throw ProtocolError(std::string("a worker's message is damaged: ") + error.what());
  }
}

std::string dumpRecipe(const Recipe &recipe) {
  return json(recipe).dump(-1, ' ', false, json::error_handler_t::replace);
}

Recipe parseRecipe(std::string_view text) { return json::parse(text).get<Recipe>(); }

std::string dumpPackagedKernels(const std::vector<PackagedKernel> &kernels) {
  std::string bytes;
  json::to_msgpack(kernels, bytes);
  return bytes;
}

std::vector<PackagedKernel> parsePackagedKernels(std::string_view bytes) {
  return json::from_msgpack(bytes).get<std::vector<PackagedKernel>>();
}

std::string dumpLaunches(const std::vector<Launch> &launches) { return json(launches).dump(); }

std::vector<Launch> parseLaunches(std::string_view text) {
  return json::parse(text).get<std::vector<Launch>>();
}

} // namespace tiletune::inline core
