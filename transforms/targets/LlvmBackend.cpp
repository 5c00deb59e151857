#include "transforms/targets/LlvmBackend.h"

#include "core/Error.h"
#include "transforms/targets/ExactLoads.h"
#include "transforms/targets/MaskedLoops.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"
#include "llvm/Transforms/Vectorize/LoadStoreVectorizer.h"

#include <mutex>

using namespace llvm;

namespace tiletune::inline transforms_targets {
namespace {

void initializeTargets() {
  static std::once_flag once;
  std::call_once(once, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    InitializeNativeTargetAsmParser();
    InitializeNativeTargetDisassembler();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // Merging the stores of an unrolled loop would override the width that the schedule chose.
    std::vector<const char *> options = {"tune-compile", "-combiner-store-merging=false"};
    // `optimize` has run that pass, and a second run would undo splitPartialLoads.
    options.push_back("-disable-nvptx-load-store-vectorizer");
    // That pass, which only x86 has, aborts on some copies of 512 bits.
    if (cl::getRegisteredOptions().contains("x86-disable-avoid-SFB"))
      options.push_back("-x86-disable-avoid-SFB");
    cl::ParseCommandLineOptions(static_cast<int>(options.size()), options.data());
  });
}

bool hasVectors(const Module &module) {
  return any_of(module, [](const Function &function) {
    return any_of(instructions(function), [](const Instruction &instruction) {
      return instruction.getType()->isVectorTy();
    });
  });
}

} // namespace

LlvmBackend::LlvmBackend(LlvmOptions chosen) : options(std::move(chosen)) {
  initializeTargets();
  const Triple triple(options.triple);
  std::string error;
  const llvm::Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    throw EnvironmentError("cannot generate code for " + triple.str() + ": " + error);
  const std::unique_ptr<MCSubtargetInfo> generic(target->createMCSubtargetInfo(triple, "", ""));
  if (!generic->isCPUStringValid(options.arch))
    throw InputError("LLVM does not know the architecture '" + options.arch + "'");
  targetMachine.reset(target->createTargetMachine(
      triple, options.arch, options.features, TargetOptions(), Reloc::PIC_, std::nullopt,
      options.emitsQuickly ? CodeGenOptLevel::None : CodeGenOptLevel::Aggressive));
}

LlvmBackend::~LlvmBackend() = default;

std::array<std::int64_t, 2> LlvmBackend::vectorRegisters() const {
  if (!targetMachine->getTargetTriple().isX86())
    return {128, 32};
  const MCSubtargetInfo &cpu = *targetMachine->getMCSubtargetInfo();
  if (cpu.checkFeatures("+avx512f"))
    return {512, 32};
  return {cpu.checkFeatures("+avx") ? 256 : 128, 16};
}

Error LlvmBackend::adopt(Module &module) {
  module.setTargetTriple(targetMachine->getTargetTriple());
  module.setDataLayout(targetMachine->createDataLayout());
  StripDebugInfo(module);
  if (options.linkLibraries)
    if (Error error = options.linkLibraries(module))
      return error;
  std::string problems;
  if (raw_string_ostream stream(problems); verifyModule(module, &stream))
    return createStringError("invalid LLVM IR: " + problems);
  return Error::success();
}

Error LlvmBackend::optimize(Module &module) {
  if (Error error = adopt(module))
    return error;
  // Otherwise every copy loop would become a call to memcpy, whatever the schedule chose.
  for (Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr("no-builtins");

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PipelineTuningOptions tuning;
  tuning.SLPVectorization = options.vectorizesScalars && !hasVectors(module);
  PassBuilder builder(targetMachine.get(), tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  // Inlined by the pipeline itself, each body would be optimized twice.
  AlwaysInlinerPass().run(module, modules);
  modules.clear();
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3).run(module, modules);
  if (options.mergesAccesses) {
    createModuleToFunctionPassAdaptor(LoadStoreVectorizerPass()).run(module, modules);
    for_each(module, splitPartialLoads);
  }
  if (targetMachine->getTargetTriple().isX86() &&
      !targetMachine->getMCSubtargetInfo()->checkFeatures("+avx512bw"))
    for_each(module, loopOverMaskedLanes);
  return Error::success();
}

Expected<std::string> LlvmBackend::emit(Module &module, bool asText) {
  SmallString<0> code;
  raw_svector_ostream stream(code);
  legacy::PassManager passes;
  if (targetMachine->addPassesToEmitFile(passes, stream, nullptr,
                                         asText ? CodeGenFileType::AssemblyFile
                                                : CodeGenFileType::ObjectFile))
    return createStringError("LLVM cannot emit code for this target");
  passes.run(module);
  return std::string(code);
}

} // namespace tiletune::inline transforms_targets
