#include "transforms/payload/Payload.h"

#include "core/Text.h"
#include "transforms/support/PassRunner.h"

#include "llvm/ADT/StringExtras.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace tiletune::inline transforms_payload {
namespace {

constexpr StringLiteral mainName = "__transform_main";

OwningOpRef<ModuleOp> parse(const Source &source, MLIRContext &context) {
  return parseSourceString<ModuleOp>(
      source.text, ParserConfig(&context, /*verifyAfterParse=*/false), source.name);
}

/// A named module of sequences that are called as @module::@sequence.
bool isLibrary(Operation *op) {
  auto module = dyn_cast<ModuleOp>(op);
  return module && module.getName() && !module.lookupSymbol(mainName) &&
         llvm::all_of(module.getOps(), [](Operation &inner) {
           return inner.getName().getDialectNamespace() == "transform";
         });
}

/// Lifts the contents of nested modules to the top level.
void flatten(ModuleOp module) {
  for (ModuleOp nested : llvm::make_early_inc_range(module.getOps<ModuleOp>())) {
    if (isLibrary(nested))
      continue;
    flatten(nested);
    module.getBody()->getOperations().splice(nested->getIterator(),
                                             nested.getBody()->getOperations());
    nested.erase();
  }
}

/// Moves the transform ops out of `module` into a module of their own; null if there are none.
OwningOpRef<ModuleOp> takeSchedule(ModuleOp module) {
  constexpr StringLiteral marker = "transform.with_named_sequence";
  flatten(module);
  module->removeAttr(marker);
  OwningOpRef<ModuleOp> schedule = ModuleOp::create(module.getLoc());
  schedule.get()->setAttr(marker, UnitAttr::get(module.getContext()));
  for (Operation &op : llvm::make_early_inc_range(module.getOps()))
    if (op.getName().getDialectNamespace() == "transform" || isLibrary(&op))
      op.moveBefore(schedule->getBody(), schedule->getBody()->end());
  return schedule->getBody()->empty() ? nullptr : std::move(schedule);
}

bool isDeclaration(Operation *op) {
  auto sequence = dyn_cast<FunctionOpInterface>(op);
  return sequence && sequence.isExternal();
}

/// Moves the sequences of `file` into `schedule`. A definition takes the place of a declaration,
/// and a later file's entry point that of one in the payload's file.
void merge(ModuleOp schedule, ModuleOp file) {
  for (Operation &op : llvm::make_early_inc_range(file.getOps())) {
    auto symbol = dyn_cast<SymbolOpInterface>(op);
    auto earlier = dyn_cast_if_present<SymbolOpInterface>(
        symbol ? schedule.lookupSymbol(symbol.getName()) : nullptr);
    if (earlier && isDeclaration(symbol))
      continue;
    if (earlier && (isDeclaration(earlier) || symbol.getName() == mainName))
      earlier.erase();
    op.moveBefore(schedule.getBody(), schedule.getBody()->end());
  }
}

LogicalResult parseSchedule(const Compile &request, MLIRContext &context, Payload &payload) {
  for (const Source &source : llvm::drop_begin(request.sources)) {
    const OwningOpRef<ModuleOp> file = parse(source, context);
    if (!file)
      return failure();
    OwningOpRef<ModuleOp> sequences = takeSchedule(*file);
    if (!sequences)
      return emitError(file.get().getLoc()) << "this file holds no transform.named_sequence";
    if (payload.schedule)
      merge(*payload.schedule, *sequences);
    else
      payload.schedule = std::move(sequences);
  }
  return payload.schedule ? verify(*payload.schedule) : success();
}

/// The function to tune: the one named, the only one, or the only public one beside a `main`.
func::FuncOp findEntry(ModuleOp module, const std::string &name) {
  SmallVector<func::FuncOp> candidates;
  std::vector<std::string> names;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    names.push_back(function.getName().str());
    if (name.empty() || function.getName() == name)
      candidates.push_back(function);
  }
  if (candidates.size() > 1)
    llvm::erase_if(candidates, [](func::FuncOp function) {
      return !function.isPublic() || function.getName() == "main";
    });
  if (candidates.size() == 1)
    return candidates.front();
  if (names.empty())
    emitError(module.getLoc()) << "the payload holds no func.func with a body";
  else if (name.empty())
    emitError(module.getLoc()) << "the payload has several functions (" << llvm::join(names, ", ")
                               << "); name one as \"entry\" in the space file, or with --entry";
  else
    emitError(module.getLoc()) << "entry: the payload has no function '" << name << "'"
                               << suggestion(name, names);
  return nullptr;
}

/// Drops the functions that the entry does not call, so that a schedule cannot match in them.
LogicalResult dropUnusedFunctions(ModuleOp module, func::FuncOp entry, PassRunner &passRunner) {
  entry.setPublic();
  if (llvm::hasSingleElement(module.getOps()))
    return success();
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (function != entry)
      function.setPrivate();
  return passRunner.run(module, "symbol-dce");
}

/// A private sequence that these values do not call may hold ops that stock mlir-opt cannot parse.
void dropUncalledSequences(ModuleOp schedule) {
  const auto isUncalled = [&](SymbolOpInterface symbol) {
    return symbol.isPrivate() && symbol.getName() != mainName &&
           symbol.symbolKnownUseEmpty(schedule);
  };
  for (;;) {
    auto symbols = schedule.getOps<SymbolOpInterface>();
    const auto uncalled = llvm::find_if(symbols, isUncalled);
    if (uncalled == symbols.end())
      return;
    (*uncalled)->erase();
  }
}

} // namespace

OwningOpRef<ModuleOp> withSchedule(Payload &payload) {
  OpBuilder builder(payload.module->getContext());
  OwningOpRef<ModuleOp> whole =
      payload.schedule ? payload.schedule->clone() : ModuleOp::create(builder.getUnknownLoc());
  whole.get()->setAttr("transform.with_named_sequence", builder.getUnitAttr());
  dropUncalledSequences(*whole);
  builder.setInsertionPointToStart(whole->getBody());
  builder.clone(*payload.module.get())
      ->setAttr("transform.target_tag", builder.getStringAttr("payload"));
  return whole;
}

LogicalResult parsePayload(const Compile &request, PassRunner &passRunner, Payload &payload) {
  payload.module = parse(request.sources.at(0), passRunner.context());
  if (!payload.module)
    return failure();
  payload.schedule = takeSchedule(*payload.module);
  const bool outline = request.mode == Compile::Mode::Outline;
  if (failed(verify(*payload.module)) ||
      (request.mode != Compile::Mode::Reference && request.mode != Compile::Mode::Instrumented &&
       !outline && failed(parseSchedule(request, passRunner.context(), payload))))
    return failure();
  func::FuncOp entry = findEntry(*payload.module, request.entry);
  if (!entry || failed(dropUnusedFunctions(*payload.module, entry, passRunner)))
    return failure();
  payload.entryName = entry.getName();
  return outline ? success() : deriveSignature(payload, request.arguments, passRunner);
}

} // namespace tiletune::inline transforms_payload
