#include "transforms/payload/Payload.h"

#include "core/Text.h"
#include "transforms/payload/SplitFile.h"
#include "transforms/payload/Tosa.h"
#include "transforms/support/PassRunner.h"

#include "llvm/ADT/StringExtras.h"
#include "mlir/Dialect/Transform/IR/TransformTypes.h"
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

/// The names of the functions that `source` defines; nothing if it is not valid.
std::optional<std::vector<std::string>> functionsIn(const Source &source, MLIRContext &context) {
  const ScopedDiagnosticHandler silence(&context, [](mlir::Diagnostic &) {});
  const OwningOpRef<ModuleOp> module = parse(source, context);
  if (!module)
    return std::nullopt;
  const OwningOpRef<ModuleOp> schedule = takeSchedule(*module);
  if (failed(verify(*module)) || (schedule && failed(verify(*schedule))))
    return std::nullopt;
  std::vector<std::string> names;
  for (func::FuncOp function : module.get().getOps<func::FuncOp>())
    if (!function.isExternal())
      names.push_back(function.getName().str());
  return names;
}

/// A file with `// -----` lines is read whole if it is valid so. If not, the payload is the part
/// that defines the entry.
OwningOpRef<ModuleOp> parsePayloadFile(const Source &source, const std::string &entry,
                                       MLIRContext &context) {
  const std::vector<Source> parts = splitSource(source);
  if (parts.size() == 1 || functionsIn(source, context))
    return parse(source, context);
  std::vector<std::string> known;
  SmallVector<const Source *> candidates;
  const Source *invalid = nullptr;
  for (const Source &part : parts) {
    const std::optional<std::vector<std::string>> names = functionsIn(part, context);
    if (!names) {
      invalid = !invalid && StringRef(part.text).contains("@" + entry) ? &part : invalid;
      continue;
    }
    llvm::append_range(known, *names);
    if (entry.empty() ? !names->empty() : llvm::is_contained(*names, entry))
      candidates.push_back(&part);
  }
  // Without an entry, the part that is not valid may be the one that is meant.
  if (invalid && (candidates.empty() || (entry.empty() && candidates.size() == 1)))
    return parse(*invalid, context);
  if (candidates.size() == 1)
    return parse(*candidates.front(), context);
  InFlightDiagnostic error = emitError(FileLineColLoc::get(&context, source.name, 1, 1))
                             << "'// -----' splits the file into " << parts.size() << " parts, ";
  if (entry.empty())
    error << "with the functions " << llvm::join(known, ", ")
          << "; name one as \"entry\" in the space file, or with --entry";
  else if (candidates.empty())
    error << "and none has a function '" << entry << "'" << suggestion(entry, known);
  else
    error << "and " << candidates.size() << " of them define @" << entry << "; rename all but one";
  return nullptr;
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

/// mlir-opt binds the entry point's further arguments to the ops that --debug-bind-trailing-args
/// names. Here each becomes a match of the op that its type names.
LogicalResult bindTrailingArguments(ModuleOp schedule) {
  auto main = schedule.lookupSymbol<FunctionOpInterface>(mainName);
  while (main && !main.isExternal() && main.getNumArguments() > 1) {
    BlockArgument argument = main.getArguments().back();
    auto type = dyn_cast<transform::OperationType>(argument.getType());
    if (!type)
      return emitError(argument.getLoc())
             << "@" << mainName << " receives only the payload; instead of argument "
             << argument.getArgNumber()
             << R"(, find the op with transform.structured.match ops{["NAME"]} in the first)";
    auto builder = OpBuilder::atBlockBegin(&main.front());
    Operation *match = builder.create(
        argument.getLoc(), builder.getStringAttr("transform.structured.match"), main.getArgument(0),
        type, builder.getNamedAttr("ops", builder.getStrArrayAttr(type.getOperationName())));
    argument.replaceAllUsesWith(match->getResult(0));
    if (failed(main.eraseArgument(argument.getArgNumber())))
      return failure();
  }
  return success();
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
  return success(!payload.schedule || (succeeded(verify(*payload.schedule)) &&
                                       succeeded(bindTrailingArguments(*payload.schedule))));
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
  payload.module = parsePayloadFile(request.sources.at(0), request.entry, passRunner.context());
  if (!payload.module)
    return failure();
  payload.schedule = takeSchedule(*payload.module);
  const bool outline = request.mode == Compile::Mode::Outline;
  if (failed(verify(*payload.module)) ||
      (request.mode != Compile::Mode::Reference && request.mode != Compile::Mode::Instrumented &&
       !outline && failed(parseSchedule(request, passRunner.context(), payload))))
    return failure();
  func::FuncOp entry = findEntry(*payload.module, request.entry);
  if (!entry || failed(dropUnusedFunctions(*payload.module, entry, passRunner)) ||
      failed(lowerTosa(*payload.module, passRunner)))
    return failure();
  payload.entryName = entry.getName();
  return outline ? success() : deriveSignature(payload, request.arguments, passRunner);
}

} // namespace tiletune::inline transforms_payload
