#pragma once

// The attributes by which one stage of a compilation informs a later one.

namespace tiletune::inline transforms_support {

/// On the payload's module: the passes that transform.tiletune.defer_passes has asked for.
inline constexpr const char *deferredPassesAttribute = "tiletune.deferred_passes";
/// On the schedule's module: the width in bits and the number of the CPU's vector registers.
inline constexpr const char *vectorRegistersAttribute = "tiletune.vector_registers";

/// On the schedule's module, and on the payload's while it is lowered: the GPU is older than sm_80,
/// so it has neither cp.async nor the mma.sync that we emit.
inline constexpr const char *beforeAmpereAttribute = "tiletune.before_sm_80";

/// On the schedule's module: the GPU has wgmma, TMA and clusters.
inline constexpr const char *wgmmaAttribute = "tiletune.wgmma";

/// On a loop over blocks, and then on its launch: how many blocks the registers of a multiprocessor
/// must suffice for. An i32; 1 if absent.
inline constexpr const char *blocksPerSmAttribute = "tiletune.blocks_per_sm";

/// In the same two places: the stages of tiletune-pipeline-copies for this launch. An i32.
inline constexpr const char *stagesAttribute = "tiletune.stages";

/// In the same two places: the consecutive blocks that form a cluster. An i32; 1 if absent.
inline constexpr const char *clusterSizeAttribute = "tiletune.cluster_size";

/// The op of ops/BuffersOp.td that generators make and the CUDA back end lowers, both by its name.
inline constexpr const char *tensorMapOpName = "tiletune.tensor_map";

/// On the function of a fusion group that is still to be lowered: the name of its rule.
inline constexpr const char *groupAttribute = "tiletune.group";

/// On an argument of the payload or of a fusion group: see Operand::isConstant.
inline constexpr const char *constantAttribute = "tiletune.constant";

/// On an scf.execute_region: it reads only constant arguments, and packs them into the workspace.
inline constexpr const char *prepareAttribute = "tiletune.prepare";

/// On a math.exp: its operand is not positive, and a subnormal result may be flushed to zero.
inline constexpr const char *nonPositiveAttribute = "tiletune.non_positive";

/// On the load of a scalar from a buffer that is written only once.
inline constexpr const char *handedOnAttribute = "tiletune.handed_on";

} // namespace tiletune::inline transforms_support
