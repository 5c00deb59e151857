#include "transforms/Compiler.h"

#include "core/TargetTable.h"
#include "core/Version.h"
#include "transforms/Registration.h"
#include "transforms/fusion/Outline.h"
#include "transforms/instrument/Instrument.h"
#include "transforms/lowering/CallingConvention.h"
#include "transforms/lowering/InlineMath.h"
#include "transforms/lowering/Unsupported.h"
#include "transforms/ops/Extension.h"
#include "transforms/payload/ReferenceLoops.h"
#include "transforms/schedule/Interpreter.h"
#include "transforms/schedule/ScheduleAdvice.h"
#include "transforms/support/DiagnosticLog.h"
#include "transforms/targets/cpu/CpuBackend.h"
#include "transforms/targets/cuda/CudaBackend.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "mlir/Parser/Parser.h"

namespace tiletune::inline transforms {
namespace {

using Stage = Snapshot::Stage;

std::unique_ptr<Backend> makeBackend(const Machine &machine) {
  switch (machine.target) {
  case Target::Cpu:
    return makeCpuBackend(machine);
  case Target::Cuda:
    return makeCudaBackend(machine);
  }
  llvm_unreachable("a target without a back end");
}

/// Whether `module`, which may be null, has an op or names a pass that stock mlir-opt lacks.
bool needsOurOps(mlir::ModuleOp module) {
  const auto findPass = [](mlir::StringAttr text) {
    return text.getValue().contains("tiletune-") ? mlir::WalkResult::interrupt()
                                                 : mlir::WalkResult::advance();
  };
  const auto findOp = [&](mlir::Operation *op) {
    const llvm::StringRef name = op->getName().getStringRef();
    if (name.starts_with("tiletune.") || name.starts_with("transform.tiletune."))
      return mlir::WalkResult::interrupt();
    return op->getAttrDictionary().walk(findPass);
  };
  return module && module->walk(findOp).wasInterrupted();
}

bool fuses(mlir::ModuleOp schedule) {
  const auto find = [](mlir::Operation *op) {
    return op->getName().getStringRef() == "transform.tiletune.fuse" ? mlir::WalkResult::interrupt()
                                                                     : mlir::WalkResult::advance();
  };
  return schedule.walk(find).wasInterrupted();
}

/// One request's way through the stages. A stage that fails leaves its reason in the log.
class Compilation {
public:
  using Backends = std::function<Backend &(const Machine &)>;

  Compilation(const Compile &request, const Notify &notify, PassRunner &passRunner,
              Backends backends)
      : request(request), notify(notify), passRunner(passRunner), backends(std::move(backends)),
        log(passRunner.context()) {}

  Message run() {
    passRunner.beforeEach = [this](mlir::Operation *op, llvm::StringRef pipeline) {
      offer({.stage = Stage::PassInput, .pipeline = pipeline.str()}, *op);
    };
    if (!transform() || (request.mode < Compile::Mode::ScheduleOnly && !generateCode())) {
      std::vector<Diagnostic> error = log.firstError();
      if (stage == "parse")
        adviseOnRenames(error.front(), request.sources);
      return CompileFailure{status, stage, std::move(error)};
    }
    if (request.mode == Compile::Mode::Outline)
      return std::move(result);
    result.cpuFeatures = backends(request.machine).cpuFeatures();
    result.warnings = log.warnings();
    return std::move(result);
  }

private:
  void begin(const char *name) {
    stage = name;
    notify(Progress{stage});
  }

  template <typename Printable>
  void offer(Snapshot snapshot, const Printable &ir) {
    if (!request.snapshots)
      return;
    llvm::raw_string_ostream(snapshot.text) << ir;
    notify(snapshot);
  }

  bool transform() {
    begin("parse");
    if (failed(parsePayload(request, passRunner, payload)))
      return false;
    result.signature = payload.signature;
    if (request.snapshots)
      offer({.stage = Stage::Payload,
             .needsOurOps = needsOurOps(*payload.module) || needsOurOps(*payload.schedule)},
            *payload.module->getOperation());
    if (request.mode == Compile::Mode::Outline)
      return describePayload();
    if (isReference())
      return true;
    if (request.snapshots) {
      const mlir::OwningOpRef<mlir::ModuleOp> whole = withSchedule(payload);
      offer({.stage = Stage::Resolved, .needsOurOps = needsOurOps(*whole)},
            *whole.get().getOperation());
    }
    begin("transform");
    if (payload.schedule)
      backends(request.machine).annotateSchedule(*payload.schedule);
    if (payload.schedule && fuses(*payload.schedule))
      fusion::specializeForFusion(payload);
    if (const Status verdict = applySchedule(payload); verdict != Status::Ok) {
      status = verdict;
      return false;
    }
    if (payload.schedule && failed(lowerRemainingGroups(*payload.module, *payload.schedule)))
      return false;
    offer({Stage::Scheduled}, *payload.module->getOperation());
    return true;
  }

  bool describePayload() {
    const std::optional<PayloadOutline> outline =
        fusion::outlinePayload(payload, request.arguments, passRunner);
    if (outline)
      result.facts = dumpOutline(*outline);
    return outline.has_value();
  }

  bool isReference() const {
    return request.mode == Compile::Mode::Reference || request.mode == Compile::Mode::Instrumented;
  }

  bool prepareReference() {
    const bool instruments = request.mode == Compile::Mode::Instrumented;
    if (instruments)
      markParallelStores(*payload.module);
    // The payload's own parallel loops may race; in the reference they run in order.
    if (failed(passRunner.run(*payload.module, "scf-forall-to-for")))
      return false;
    speedUpReductions(*payload.module);
    if (!instruments)
      return true;
    PayloadFacts facts;
    if (failed(instrumentReference(*payload.module, kernelName, passRunner, facts)))
      return false;
    result.facts = dumpFacts(facts);
    return true;
  }

  bool generateCode() {
    begin("lower");
    if (const Status verdict = checkSupported(*payload.module, request.machine);
        verdict != Status::Ok) {
      status = verdict;
      return false;
    }
    Backend &backend = backends(request.machine);
    LlvmBackend &generator = backend.codeGenerator();
    const auto prepareEntry = [&](mlir::func::FuncOp entry) { backend.prepareEntry(entry); };
    if (failed(adoptCallingConvention(payload, passRunner, prepareEntry,
                                      result.kernel.workspaceBytes)))
      return false;
    offer({Stage::Bufferized}, *payload.module->getOperation());
    if (isReference() && !prepareReference())
      return false;
    // The reference keeps the C library's functions, so that it checks ours.
    if (!isReference() && !infoOf(request.machine.target).isGpu)
      inlineMathFunctions(*payload.module);
    llvm::LLVMContext llvmContext;
    const std::unique_ptr<llvm::Module> module =
        backend.lower(*payload.module, passRunner, llvmContext, result.kernel);
    if (!module)
      return false;
    offer({Stage::Lowered}, *payload.module->getOperation());

    begin("codegen");
    if (llvm::Error error = generator.optimize(*module))
      return fail(Status::CompileError, llvm::toString(std::move(error)));
    offer({Stage::Llvm}, *module);
    return emit(backend, *module);
  }

  bool emit(Backend &backend, llvm::Module &module) {
    EmitOptions options{.keepsPtx = request.keepsPtx, .assemble = request.assemble};
    options.checksAccesses = request.checksAccesses;
    options.warn = [this](const std::string &text) {
      mlir::emitWarning(mlir::UnknownLoc::get(&passRunner.context()), text);
    };
    options.beforeAssembler = [this] { begin("assemble"); };
    if (request.snapshots)
      options.onAssembly = [this](const std::string &text) { offer({Stage::Assembly}, text); };
    const std::optional<Failure> failure = backend.emit(module, options, result.kernel);
    return !failure || fail(failure->status, failure->reason);
  }

  bool fail(Status why, const std::string &message) {
    status = why;
    mlir::emitError(mlir::UnknownLoc::get(&passRunner.context()), message);
    return false;
  }

  const Compile &request;
  const Notify &notify;
  PassRunner &passRunner;
  Backends backends;
  DiagnosticLog log;
  Payload payload;
  Compiled result;
  Status status = Status::CompileError;
  std::string stage;
};

} // namespace

struct Compiler::State {
  std::unique_ptr<PassRunner> passRunner;
  std::vector<std::unique_ptr<Backend>> backends;
  int uses = 0;

  Backend &backendFor(const Machine &machine) {
    for (const std::unique_ptr<Backend> &backend : backends)
      if (backend->machine() == machine)
        return *backend;
    return *backends.emplace_back(makeBackend(machine));
  }
};

Compiler::Compiler() : state(std::make_unique<State>()) {}
Compiler::~Compiler() = default;

Message Compiler::compile(const Compile &request, const Notify &notify) {
  // A context never frees its types and attributes, so it is replaced from time to time.
  constexpr int usesPerContext = 500;
  if (state->uses++ % usesPerContext == 0) {
    state->passRunner = std::make_unique<PassRunner>();
    setUpContext(state->passRunner->context());
  }
  const auto backendFor = [this](const Machine &machine) -> Backend & {
    return state->backendFor(machine);
  };
  return Compilation(request, notify, *state->passRunner, backendFor).run();
}

bool printBytecode(const std::string &file) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  setUpContext(context);
  const auto module = mlir::parseSourceFile<mlir::ModuleOp>(file, &context);
  if (module)
    module.get().print(llvm::outs());
  llvm::outs().flush();
  return static_cast<bool>(module);
}

Toolchain describeToolchain(Target target) {
  Toolchain toolchain;
  toolchain.versions = "LLVM " LLVM_VERSION_STRING ", lowering " + std::string(loweringVersion());
  makeBackend({target})->describeTools(toolchain);
  return toolchain;
}

} // namespace tiletune::inline transforms
