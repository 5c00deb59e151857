#include "transforms/Compiler.h"

#include "core/Version.h"
#include "transforms/CallingConvention.h"
#include "transforms/CpuFeatures.h"
#include "transforms/CpuLowering.h"
#include "transforms/CudaLowering.h"
#include "transforms/DiagnosticLog.h"
#include "transforms/HostBuild.h"
#include "transforms/LlvmBackend.h"
#include "transforms/Payload.h"
#include "transforms/Pipelines.h"
#include "transforms/Ptxas.h"
#include "transforms/ReferenceLoops.h"
#include "transforms/Schedule.h"
#include "transforms/ScheduleAdvice.h"
#include "transforms/ops/Extension.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace tiletune {
namespace {

/// One request's way through the stages. A stage that fails leaves its reason in the log.
class Compilation {
public:
  using Backends = std::function<LlvmBackend &(const Machine &)>;

  Compilation(const Compile &request, const Notify &notify, Pipelines &pipelines, Backends backends)
      : request(request), notify(notify), pipelines(pipelines), backends(std::move(backends)),
        log(pipelines.context()) {}

  Message run() {
    pipelines.beforeEach = [this](mlir::Operation *op, llvm::StringRef pipeline) {
      offer("passes " + pipeline.str(), *op);
    };
    if (!transform() || (request.mode < Compile::Mode::ScheduleOnly && !generateCode())) {
      std::vector<Diagnostic> error = log.firstError();
      if (stage == "parse")
        adviseOnRenames(error.front(), request.sources);
      return CompileFailure{status, stage, std::move(error)};
    }
    if (request.mode == Compile::Mode::Outline)
      return outlinePayload(payload, pipelines);
    if (request.machine.target == Target::Cpu)
      result.cpuFeatures = resolveCpuFeatures(backends(request.machine).target());
    result.warnings = log.warnings();
    return std::move(result);
  }

private:
  void begin(const char *name) {
    stage = name;
    notify(Progress{stage});
  }

  template <typename Printable>
  void offer(const std::string &name, const Printable &ir) {
    if (!request.snapshots)
      return;
    Snapshot snapshot{name};
    llvm::raw_string_ostream(snapshot.text) << ir;
    notify(snapshot);
  }

  void markOldGpu(mlir::ModuleOp module) const {
    unsigned capability = 0;
    if (llvm::StringRef arch = request.machine.arch;
        arch.consume_front("sm_") && !arch.consumeInteger(10, capability) && capability < 80)
      module->setAttr(beforeAmpereAttribute, mlir::UnitAttr::get(module.getContext()));
  }

  bool transform() {
    begin("parse");
    if (failed(parsePayload(request, pipelines, payload)))
      return false;
    result.signature = payload.signature;
    offer("payload", *payload.module->getOperation());
    if (request.mode == Compile::Mode::Reference || request.mode == Compile::Mode::Outline)
      return true;
    if (request.snapshots)
      offer("resolved", *withSchedule(payload)->getOperation());
    begin("transform");
    if (payload.schedule && request.machine.target == Target::Cpu)
      payload.schedule.get()->setAttr(
          vectorRegistersAttribute,
          mlir::DenseI64ArrayAttr::get(&pipelines.context(),
                                       backends(request.machine).vectorRegisters()));
    if (payload.schedule)
      markOldGpu(*payload.schedule);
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
    LlvmBackend &backend = backends(request.machine);
    if (failed(adoptCallingConvention(payload, pipelines, request.machine.target,
                                      result.kernel.workspaceBytes)))
      return false;
    offer("bufferized", *payload.module->getOperation());
    if (request.mode == Compile::Mode::Reference) {
      // The payload's own parallel loops may race; in the reference they run in order.
      if (failed(pipelines.run(*payload.module, "scf-forall-to-for")))
        return false;
      speedUpReductions(*payload.module);
    }
    markOldGpu(*payload.module);
    llvm::LLVMContext llvmContext;
    const std::unique_ptr<llvm::Module> module =
        cuda ? lowerForCuda(*payload.module, pipelines, llvmContext, result.kernel.launches)
             : lowerForCpu(*payload.module, pipelines, llvmContext);
    if (!module)
      return false;
    offer("lowered", *payload.module->getOperation());

    begin("codegen");
    if (llvm::Error error = backend.optimize(*module))
      return fail(Status::CompileError, llvm::toString(std::move(error)));
    offer("llvm", *module);
    if (cuda && request.host &&
        !take(buildForHost(*module, backends(*request.host)), result.kernel.hostCode))
      return false;
    std::string text;
    if ((cuda || request.snapshots) && !take(backend.emit(*llvm::CloneModule(*module), true), text))
      return false;
    offer("asm", text);
    return cuda ? !request.assemble || assemble(text)
                : take(backend.emit(*module, false), result.kernel.code);
  }

  bool take(llvm::Expected<std::string> code, std::string &destination) {
    if (!code)
      return fail(Status::CompileError, llvm::toString(code.takeError()));
    destination = std::move(*code);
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
  Backends backends;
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
  const auto backendFor = [this](const Machine &machine) -> LlvmBackend & {
    for (const std::unique_ptr<LlvmBackend> &backend : backends)
      if (backend->target() == machine)
        return *backend;
    return *backends.emplace_back(std::make_unique<LlvmBackend>(machine));
  };
  return Compilation(request, notify, *pipelines, backendFor).run();
}

Toolchain describeToolchain(Target target) {
  Toolchain toolchain;
  toolchain.versions = "LLVM " LLVM_VERSION_STRING ", lowering " + std::string(loweringVersion());
  if (target == Target::Cuda)
    describePtxas(toolchain);
  return toolchain;
}

} // namespace tiletune
