#include "transforms/Compiler.h"

#include "core/Version.h"
#include "transforms/CallingConvention.h"
#include "transforms/CpuLowering.h"
#include "transforms/CudaLowering.h"
#include "transforms/DiagnosticLog.h"
#include "transforms/LlvmBackend.h"
#include "transforms/Payload.h"
#include "transforms/Pipelines.h"
#include "transforms/Ptxas.h"
#include "transforms/Schedule.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

namespace tiletune {
namespace {

/// One request's way through the stages. A stage that fails leaves its reason in the log.
class Compilation {
public:
  Compilation(const Compile &request, const Notify &notify, Pipelines &pipelines,
              LlvmBackend &backend)
      : request(request), notify(notify), pipelines(pipelines), backend(backend),
        log(pipelines.context()) {}

  Message run() {
    if (!transform() || (request.mode != Compile::Mode::ScheduleOnly && !generateCode()))
      return CompileFailure{status, stage, log.firstError()};
    result.warnings = log.warnings();
    return std::move(result);
  }

private:
  void begin(const char *name) {
    stage = name;
    notify(Progress{stage});
  }

  template <typename Printable>
  void offer(std::string_view name, const Printable &ir) {
    if (request.emit == name)
      llvm::raw_string_ostream(result.emitted) << ir;
  }

  bool transform() {
    begin("parse");
    if (failed(parsePayload(request, pipelines, payload)))
      return false;
    result.signature = payload.signature;
    if (request.mode == Compile::Mode::Reference)
      return true;
    begin("transform");
    if (const Status verdict = applySchedule(payload); verdict != Status::Ok) {
      status = verdict;
      return false;
    }
    offer("scheduled", *payload.module->getOperation());
    return true;
  }

  bool generateCode() {
    begin("lower");
    const bool cuda = request.machine.target == Target::Cuda;
    const bool reference = request.mode == Compile::Mode::Reference;
    if (failed(adoptCallingConvention(payload, pipelines, result.kernel.workspaceBytes)))
      return false;
    llvm::LLVMContext llvmContext;
    const std::unique_ptr<llvm::Module> module =
        cuda ? lowerForCuda(*payload.module, pipelines, llvmContext, result.kernel.launches)
             : lowerForCpu(*payload.module, pipelines, llvmContext, reference);
    offer("lowered", *payload.module->getOperation());
    if (!module)
      return false;

    begin("codegen");
    if (llvm::Error error = backend.optimize(*module))
      return fail(Status::CompileError, llvm::toString(std::move(error)));
    offer("llvm", *module);
    const bool asText = cuda || request.emit == "asm";
    llvm::Expected<std::string> code = backend.emit(*module, asText);
    if (!code)
      return fail(Status::CompileError, llvm::toString(code.takeError()));
    offer("asm", *code);
    if (cuda)
      return !request.emit.empty() || assemble(*code);
    if (!asText)
      result.kernel.code = std::move(*code);
    return true;
  }

  bool assemble(const std::string &ptx) {
    begin("assemble");
    const std::optional<Failure> failure = assemblePtx(ptx, request.machine.arch, result.kernel);
    return !failure || fail(failure->status, failure->reason);
  }

  bool fail(Status why, const std::string &message) {
    status = why;
    mlir::emitError(mlir::UnknownLoc::get(&pipelines.context()), message);
    return false;
  }

  const Compile &request;
  const Notify &notify;
  Pipelines &pipelines;
  LlvmBackend &backend;
  DiagnosticLog log;
  Payload payload;
  Compiled result;
  Status status = Status::CompileError;
  std::string stage;
};

} // namespace

Compiler::Compiler() = default;
Compiler::~Compiler() = default;

Message Compiler::compile(const Compile &request, const Notify &notify) {
  // A context never frees its types and attributes, so it is replaced from time to time.
  constexpr int usesPerContext = 500;
  if (uses++ % usesPerContext == 0)
    pipelines = std::make_unique<Pipelines>();
  if (!backend || backend->target() != request.machine)
    backend = std::make_unique<LlvmBackend>(request.machine);
  return Compilation(request, notify, *pipelines, *backend).run();
}

Toolchain describeToolchain(Target target) {
  Toolchain toolchain;
  toolchain.versions = "LLVM " LLVM_VERSION_STRING ", lowering " + std::string(loweringVersion());
  if (target == Target::Cuda)
    describePtxas(toolchain);
  return toolchain;
}

} // namespace tiletune
