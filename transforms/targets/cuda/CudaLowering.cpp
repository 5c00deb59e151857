#include "transforms/targets/cuda/CudaLowering.h"

#include "transforms/lowering/CallingConvention.h"
#include "transforms/lowering/MathOps.h"
#include "transforms/lowering/ParallelLoops.h"
#include "transforms/support/Attributes.h"
#include "transforms/support/PassRunner.h"
#include "transforms/targets/cuda/DynamicShared.h"
#include "transforms/targets/cuda/TensorMaps.h"
#include "transforms/targets/gpu/GpuMapping.h"

#include "llvm/IR/Module.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Target/LLVMIR/Export.h"

using namespace mlir;

namespace tiletune::inline transforms_targets_cuda {
namespace {

/// On a launch: what its function's name starts with, in place of the usual prefix.
constexpr const char *launchNameAttribute = "tiletune.name";

bool readConstant(mlir::Value value, std::int64_t &result) {
  const std::optional<std::int64_t> constant = value ? getConstantIntValue(value) : 0;
  result = constant.value_or(0);
  return constant.has_value();
}

bool readConstants(gpu::KernelDim3 values, Dim3 &result) {
  return readConstant(values.x, result[0]) && readConstant(values.y, result[1]) &&
         readConstant(values.z, result[2]);
}

/// Makes the body of `op` a function of `device`, and describes how to launch it.
LogicalResult outline(gpu::LaunchOp op, func::FuncOp kernel, gpu::GPUModuleOp device,
                      Launch &launch) {
  if (!readConstants(op.getGridSizeOperandValues(), launch.grid) ||
      !readConstants(op.getBlockSizeOperandValues(), launch.block) ||
      !readConstant(op.getDynamicSharedMemorySize(), launch.dynamicSharedBytes))
    return op.emitOpError("needs constant grid, block and shared memory sizes");
  if (op.hasClusterSize())
    return op.emitOpError("has clusters, which tiletune does not launch");
  if (auto tiles = op->getAttrOfType<DenseI64ArrayAttr>(tilesAttribute))
    launch.tiles = tiles.asArrayRef().vec();
  sinkPureOperations(op.getBody());
  SmallVector<mlir::Value> captured;
  gpu::GPUFuncOp function = outlineKernelFunc(op, launch.function, captured);
  // Without a number, ptxas may spill registers to fit more blocks on a multiprocessor.
  const auto blocksPerSm = op->getAttrOfType<IntegerAttr>(blocksPerSmAttribute);
  function->setAttr("nvvm.minctasm", blocksPerSm ? blocksPerSm : Builder(op).getI32IntegerAttr(1));
  if (const auto blocks = op->getAttrOfType<IntegerAttr>(clusterSizeAttribute)) {
    launch.clusterSize = static_cast<int>(blocks.getInt());
    function->setAttr("nvvm.cluster_dim",
                      Builder(op).getDenseI32ArrayAttr({launch.clusterSize, 1, 1}));
  }
  device.getBody()->push_back(function);
  for (auto [i, value] : llvm::enumerate(captured)) {
    auto argument = dyn_cast<BlockArgument>(value);
    if (!argument)
      return emitError(value.getLoc()) << "this value is computed on the host, but a GPU kernel "
                                          "can receive only the payload's arguments";
    launch.operands.push_back(static_cast<int>(argument.getArgNumber()));
    function.setArgAttrs(i, kernel.getArgAttrDict(argument.getArgNumber()));
  }
  return passTensorMaps(function, launch);
}

/// convert-vector-to-llvm knows only numbered memory spaces.
void numberMemorySpaces(gpu::GPUModuleOp device) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) -> std::optional<Type> {
    auto space = dyn_cast_if_present<gpu::AddressSpaceAttr>(type.getMemorySpace());
    if (!space)
      return std::nullopt;
    int number = 0;
    if (space.getValue() != gpu::AddressSpace::Private)
      number = space.getValue() == gpu::AddressSpace::Global ? 1 : 3;
    return MemRefType(MemRefType::Builder(type).setMemorySpace(
        Builder(type.getContext()).getI64IntegerAttr(number)));
  });
  replacer.recursivelyReplaceElementsIn(device, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// From sm_80 on, max.NaN and min.NaN are one instruction each, where arith-expand would make
/// three.
void useNativeExtrema(gpu::GPUModuleOp device) {
  device.walk([](Operation *op) {
    if (!isa<arith::MaximumFOp, arith::MinimumFOp>(op))
      return;
    const Type type = op->getResult(0).getType();
    if (!getElementTypeOrSelf(type).isF32() || !LLVM::isCompatibleType(type))
      return;
    IRRewriter rewriter(op);
    if (isa<arith::MaximumFOp>(op))
      rewriter.replaceOpWithNewOp<LLVM::MaximumOp>(op, op->getOperand(0), op->getOperand(1));
    else
      rewriter.replaceOpWithNewOp<LLVM::MinimumOp>(op, op->getOperand(0), op->getOperand(1));
  });
}

} // namespace

std::unique_ptr<llvm::Module> lowerForCuda(ModuleOp module, PassRunner &passRunner,
                                           llvm::LLVMContext &context,
                                           std::vector<Launch> &launches) {
  auto kernel = module.lookupSymbol<func::FuncOp>(kernelName);
  if (failed(mapToLaunches(kernel)) || failed(passRunner.lowerToAlignedAccesses(module)) ||
      failed(lowerMath(module, passRunner, "convert-math-to-funcs")))
    return nullptr;

  auto builder = OpBuilder::atBlockEnd(module.getBody());
  auto device = gpu::GPUModuleOp::create(builder, module.getLoc(), "tiletune_device");
  for (const gpu::LaunchOp op : kernel.getOps<gpu::LaunchOp>()) {
    const auto name = op->getAttrOfType<StringAttr>(launchNameAttribute);
    launches.push_back(
        {(name ? name.str() : std::string(kernelName)) + "_" + std::to_string(launches.size())});
    if (failed(outline(op, kernel, device, launches.back())))
      return nullptr;
  }
  kernel.erase();
  for (Operation &op : llvm::make_early_inc_range(module.getOps()))
    if (isa<memref::GlobalOp, func::FuncOp>(op))
      op.moveBefore(device.getBody(), device.getBody()->begin());

  if (failed(passRunner.run(device, "canonicalize,cse,expand-strided-metadata,lower-affine,"
                                    "convert-nvgpu-to-nvvm,convert-scf-to-cf")))
    return nullptr;
  numberMemorySpaces(device);
  if (!module->hasAttr(beforeAmpereAttribute))
    useNativeExtrema(device);
  if (failed(passRunner.run(
          module, "gpu.module(convert-vector-to-llvm{vector-contract-lowering="
                  "outerproduct},arith-expand,"
                  "convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv},"
                  "convert-math-to-llvm,convert-nvvm-to-llvm,reconcile-unrealized-casts)")))
    return nullptr;
  std::unique_ptr<llvm::Module> result = translateModuleToLLVMIR(device, context, "kernel");
  if (!result)
    return nullptr;
  for (Launch &launch : launches) {
    llvm::Function &function = *result->getFunction(launch.function);
    if (launch.dynamicSharedBytes == 0)
      launch.dynamicSharedBytes = moveToDynamicShared(function);
    finishHopperKernel(function, launch);
  }
  return result;
}

} // namespace tiletune::inline transforms_targets_cuda
