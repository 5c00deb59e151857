#include "transforms/instrument/Instrument.h"

#include "transforms/instrument/Domains.h"
#include "transforms/instrument/Editor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tiletune::inline transforms_instrument {

void markParallelStores(ModuleOp module) {
  module.walk([](memref::StoreOp store) {
    if (store->getParentOfType<scf::ForallOp>() || store->getParentOfType<scf::ParallelOp>())
      store->setAttr(parallelStoreAttribute, UnitAttr::get(store.getContext()));
  });
}

LogicalResult instrumentReference(ModuleOp module, StringRef kernel, PassRunner &passRunner,
                                  PayloadFacts &facts) {
  if (failed(passRunner.run(module, "convert-linalg-to-loops,lower-affine,fold-memref-alias-ops,"
                                    "lower-affine,canonicalize,cse")))
    return failure();
  auto function = module.lookupSymbol<func::FuncOp>(kernel);
  Block &body = function.front();
  const unsigned operandCount = function.getNumArguments() - 1; // The last is the workspace.
  const DataFlow flow(body, operandCount);
  const SmallVector<Accumulation> accumulations = findAccumulations(flow);
  facts = inferDomains(flow, accumulations, body.getArguments().take_front(operandCount));

  Builder builder(function);
  const auto controls = MemRefType::get({controlCount}, builder.getI64Type());
  if (failed(function.insertArgument(function.getNumArguments(), controls,
                                     builder.getDictionaryAttr({}), function.getLoc())))
    return failure();
  Editor editor(body.getArguments().back(), facts);
  planGuards(editor, flow, body);
  if (facts.isPredictable) {
    planFaults(editor, flow, accumulations);
    facts.rounds = planNoise(editor, flow, accumulations);
  }
  editor.makeEdits();
  return success();
}

} // namespace tiletune::inline transforms_instrument
