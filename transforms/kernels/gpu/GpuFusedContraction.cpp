// Describes a fused contraction to GpuContraction.cpp. A factor that is a plain load stays one, so
// that it can be copied asynchronously. Any other is computed on its way into shared memory.

#include "transforms/fusion/Fuse.h"
#include "transforms/kernels/gpu/GpuFusedGenerators.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace tiletune::kernels {
namespace {

using Kind = fusion::Node::Kind;

/// A tile along n covers one loop, so the short rows of an image are joined where the output
/// allows.
void joinRows(fusion::ContractionForm &form) {
  constexpr std::int64_t longRow = 256;
  Expr offset = form.kernel.stores[0].offset;
  std::size_t count = 1;
  for (; count < form.n.size(); ++count) {
    const ArrayRef<Expr> inner = ArrayRef(form.n).take_back(count);
    if (fusion::iterationsOf(inner) >= longRow || fusion::strideOf(offset, inner.back()) != 1 ||
        fusion::strideOf(offset, form.n[form.n.size() - count - 1]) != fusion::iterationsOf(inner))
      break;
  }
  fusion::Substitution substitution(*form.kernel.graph);
  flattenLoops(*form.kernel.graph, substitution, ArrayRef(form.n).take_back(count));
  form.kernel.substitute(substitution);
  for (Expr *node : {&form.product.sum, &form.product.left, &form.product.right})
    *node = substitution(*node);
}

class Describer {
public:
  Describer(Environment &environment, const fusion::ContractionForm &form)
      : environment(environment), form(form), loops(form.kernel.loops) {
    llvm::append_range(loops, form.k);
  }

  Computation describe(mlir::Block &body) const {
    Computation computation;
    for (Expr loop : loops) {
      computation.extents.push_back(loop->extent());
      computation.reduces.push_back(llvm::is_contained(form.k, loop));
    }
    computation.inputs = {describeFactor(form.product.left), describeFactor(form.product.right)};
    const Store &store = form.kernel.stores[0];
    computation.output = accessTo(store.target, store.offset, form.product.sum->type);
    computation.initial = computation.output;
    computation.initial.source = nullptr;
    makeFused(computation.output, form.kernel.loops, [this](Frame &frame, Value sum) {
      frame.define(form.product.sum, sum);
      storeAll(frame, form.kernel.stores);
      return sum;
    });
    if (form.kernel.stores.size() == 1 && fusion::isLinear(store.offset))
      computation.output.fusedValue = inFrame(form.kernel.loops, [this](Frame &frame, Value sum) {
        frame.define(form.product.sum, sum);
        return frame.valueOf(form.kernel.stores[0].value);
      });
    fillBody(body);
    computation.body = &body;
    return computation;
  }

private:
  /// Of the terms that are loops.
  Linear linearOf(Expr index) const {
    Linear linear{{}, fusion::constantOf(index)};
    for (Expr loop : loops)
      linear.factors.push_back(fusion::strideOf(index, loop).value_or(1));
    return linear;
  }

  Access accessTo(Value source, Expr offset, Type element) const {
    const Value buffer = environment.buffers.lookup(source);
    return {buffer, element, mlir::cast<mlir::MemRefType>(buffer.getType()).getNumElements(),
            linearOf(offset)};
  }

  void makeFused(Access &access, const Exprs &used,
                 std::function<Value(Frame &, Value)> run) const {
    for (Expr loop : used)
      access.coordinates.push_back(linearOf(loop));
    access.fused = inFrame(used, std::move(run));
  }

  std::function<Value(const FusedPlace &, Value)>
  inFrame(const Exprs &used, std::function<Value(Frame &, Value)> run) const {
    return [this, used, run = std::move(run)](const FusedPlace &place, Value written) {
      Frame frame(environment);
      for (auto [i, loop] : llvm::enumerate(used)) {
        if (place.along == i)
          frame.bindLanes(loop, Step(place.coordinates[i], loop, place.width, place.width));
        else
          frame.bind(loop, place.coordinates[i]);
      }
      frame.restrictTo(place.condition);
      return environment.emit.splat(run(frame, written), place.width);
    };
  }

  Access describeFactor(Expr factor) const {
    if (factor->kind == Kind::Load && fusion::isPlainLoad(factor)) {
      Access access = accessTo(factor->source, factor->operands[0], factor->type);
      for (Expr node : fusion::nodesOf(factor->operands[1]))
        if (node->kind == Kind::Within)
          access.bounds.push_back({linearOf(node->operands[0]), node->number});
      return access;
    }
    // The load that depends on the most loops decides which way the tile is copied.
    const Store &store = form.kernel.stores[0];
    Access access = accessTo(store.target, form.kernel.graph->number(0), factor->type);
    std::size_t most = 0;
    for (Expr node : fusion::nodesOf(factor)) {
      if (node->kind == Kind::Load && node->free.size() > most) {
        most = node->free.size();
        access = accessTo(node->source, node->operands[0], factor->type);
      }
    }
    makeFused(access, factor->free, [factor](Frame &frame, Value) {
      return frame.orElse(frame.valueOf(factor),
                          mlir::Builder(factor->type.getContext()).getZeroAttr(factor->type));
    });
    return access;
  }

  void fillBody(mlir::Block &body) const {
    const fusion::Product &product = form.product;
    const Type type = product.sum->type;
    auto builder =
        mlir::ImplicitLocOpBuilder::atBlockEnd(form.kernel.stores[0].target.getLoc(), &body);
    Emitter scalars(builder);
    Values factors;
    for (Expr factor : {product.left, product.right})
      factors.push_back(scalars.convert(body.addArgument(factor->type, builder.getLoc()), type));
    const Value term = scalars.compute(product.sum->operands[0]->name, factors);
    const Value sum =
        scalars.compute(product.sum->name, {body.addArgument(type, builder.getLoc()), term});
    static_cast<mlir::OpBuilder &>(builder).create(builder.getLoc(),
                                                   builder.getStringAttr("linalg.yield"), sum);
  }

  Environment &environment;
  const fusion::ContractionForm &form;
  Exprs loops;
};

} // namespace

llvm::Error fusedContractOnGpu(Environment &environment, fusion::ContractionForm form,
                               GpuContractOptions options) {
  joinRows(form);
  form.product = fusion::withByteFactors(form.product);
  for (Expr factor : {form.product.left, form.product.right})
    if (options.tma && factor->source && fusion::isEmbedded(factor->source))
      options.tma->isAvailable = false;
  const Describer describer(environment, form);
  mlir::OwningOpRef<mlir::ModuleOp> scalars =
      mlir::ModuleOp::create(form.kernel.stores[0].target.getLoc());
  return contractOnGpu(environment.emit, describer.describe(*scalars->getBody()), options);
}

} // namespace tiletune::kernels
