#include "benchmarks/CpuLibraries.h"

#include <fmt/format.h>

#include <cblas.h>
#include <oneapi/dnnl/dnnl.hpp>

// libgomp's own entry points, which spare the build a compiler with OpenMP.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void omp_set_num_threads(int);
extern "C" void GOMP_parallel(void (*)(void *), void *, unsigned, unsigned);
// NOLINTEND(readability-identifier-naming)

namespace tiletune {
namespace {

using Tag = dnnl::memory::format_tag;
using Layout = dnnl::memory::desc;

Layout layout(const dnnl::memory::dims &sizes, Tag tag) {
  return {sizes, dnnl::memory::data_type::f32, tag};
}

/// Runs a primitive, first reordering the weights if it wants them in another layout than `given`.
template <typename Primitive>
LibraryCall call(std::string name, const typename Primitive::primitive_desc &description,
                 const Layout &given, const std::vector<float *> &operands) {
  const dnnl::engine engine = description.get_engine();
  dnnl::memory weights(given, engine, operands[1]);
  dnnl::memory ready = description.weights_desc() == given
                           ? weights
                           : dnnl::memory(description.weights_desc(), engine);
  const dnnl::reorder reorder = ready == weights ? dnnl::reorder() : dnnl::reorder(weights, ready);
  const std::unordered_map<int, dnnl::memory> arguments = {
      {DNNL_ARG_SRC, {description.src_desc(), engine, operands[0]}},
      {DNNL_ARG_WEIGHTS, ready},
      {DNNL_ARG_DST, {description.dst_desc(), engine, operands[2]}},
      {DNNL_ARG_SCRATCHPAD, {description.scratchpad_desc(), engine}}};
  return {std::move(name),
          [=, primitive = Primitive(description), stream = dnnl::stream(engine)]() mutable {
            if (reorder)
              reorder.execute(stream, weights, ready);
            primitive.execute(stream, arguments);
            stream.wait();
          }};
}

dnnl::primitive_attr ownScratchpad() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

std::vector<LibraryCall> matmulCalls(const Workload &work, const std::vector<float *> &operands,
                                     const dnnl::engine &engine) {
  const auto m = static_cast<int>(work.size("M"));
  const auto n = static_cast<int>(work.size("N"));
  const auto k = static_cast<int>(work.size("K"));
  std::vector<LibraryCall> calls = {
      {"OpenBLAS",
       [=] {
         cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, operands[0], k,
                     operands[1], n, 1, operands[2], n);
       }},
      {"oneDNN-sgemm", [=] {
         dnnl::sgemm('N', 'N', m, n, k, 1, operands[0], k, operands[1], n, 1, operands[2], n);
       }}};
  dnnl::post_ops accumulate;
  accumulate.append_sum();
  dnnl::primitive_attr attributes = ownScratchpad();
  attributes.set_post_ops(accumulate);
  for (const Tag tag : {Tag::ab, Tag::any})
    calls.push_back(call<dnnl::matmul>(
        tag == Tag::any ? "oneDNN-reordered" : "oneDNN",
        {engine, layout({m, k}, Tag::ab), layout({k, n}, tag), layout({m, n}, Tag::ab), attributes},
        layout({k, n}, Tag::ab), operands));
  return calls;
}

LibraryCall convolutionCall(const Workload &work, const std::vector<float *> &operands,
                            const dnnl::engine &engine) {
  const auto activations = [&](const Operand &operand) {
    return layout({operand.shape[0], operand.shape[3], operand.shape[1], operand.shape[2]},
                  Tag::nhwc);
  };
  const dnnl::memory::dims filter = {work.size("F"), work.size("C"), work.size("R"),
                                     work.size("S")};
  const dnnl::memory::dims padding = {filter[2] / 2, filter[3] / 2};
  return call<dnnl::convolution_forward>(
      "oneDNN",
      {engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
       activations(work.operands[0]), layout(filter, Tag::any), activations(work.operands[2]),
       dnnl::memory::dims(2, work.size("STRIDE")), padding, padding, ownScratchpad()},
      layout(filter, Tag::hwio), operands);
}

} // namespace

std::string setUpLibraries(int threads) {
  openblas_set_num_threads(threads);
  omp_set_num_threads(threads);
  const dnnl::version_t &version = *dnnl::version();
  return fmt::format("{}; oneDNN {}.{}.{}", openblas_get_config(), version.major, version.minor,
                     version.patch);
}

void wakeLibraries() {
  GOMP_parallel([](void *) {}, nullptr, 0, 0);
}

std::vector<LibraryCall> libraryCalls(const Workload &work, const std::vector<float *> &operands) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  if (work.space == "matmul")
    return matmulCalls(work, operands, engine);
  return {convolutionCall(work, operands, engine)};
}

} // namespace tiletune
