#include "transforms/kernels/gpu/Warpgroups.h"

namespace tiletune::kernels {
namespace {

/// The shuffle tells ptxas that the lanes agree, so that what follows stays in uniform registers.
Index uniform(Emitter &emit, const Index &value) {
  const Value same = emit.assembly("shfl.sync.idx.b32 $0, $1, 0, 31, -1;", {emit.valueOf(value)},
                                   emit.types().getI32Type())[0];
  return emit.indexOf(emit.compute("arith.index_castui", {same}, emit.types().getIndexType()));
}

Value isElected(Emitter &emit) {
  const Type word = emit.types().getI32Type();
  const Value flag =
      emit.assembly("{ .reg .pred p; elect.sync _|p, -1; selp.b32 $0, 1, 0, p; }", {}, word)[0];
  return emit.isBelow(emit.integer(word, 0), flag);
}

} // namespace

void StageRing::initialize() const {
  for (std::int64_t stage = 0; stage < stages; ++stage)
    for (const auto &[mbarrier, count] :
         {std::pair(full(stage), std::int64_t{1}), {empty(stage), consumers * clusterSize}})
      emit.assembly("mbarrier.init.shared::cta.b64 [$0], " + llvm::Twine(count) + ";",
                    {emit.valueOf(mbarrier)});
}

RingPosition StageRing::next(const RingPosition &position) const {
  const Type word = emit.types().getI32Type();
  const Value stays = emit.isBelow(emit.convert(emit.valueOf(position.stage), word),
                                   emit.integer(word, stages - 1));
  const Value flip = emit.valueOf(emit.pick(stays, 0, 1));
  return {emit.pick(stays, position.stage + 1, 0),
          emit.indexOf(emit.compute("arith.xori", {emit.valueOf(position.phase), flip}))};
}

void StageRing::wait(const Index &mbarrier, const Index &parity) const {
  emit.assembly("{ .reg .pred p; wait: mbarrier.try_wait.parity.shared::cta.b64 p, [$0], $1; "
                "@!p bra wait; }",
                {emit.valueOf(mbarrier), emit.valueOf(parity)});
}

/// A new mbarrier passes a wait for the parity 1, so the first round finds every stage free.
Index StageRing::acquire(const RingPosition &position, std::int64_t bytes) const {
  wait(empty(position.stage), Index(1) - position.phase);
  emit.assembly("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], " + llvm::Twine(bytes) + ";",
                {emit.valueOf(full(position.stage))});
  return full(position.stage);
}

void StageRing::awaitLoads(const RingPosition &position) const {
  wait(full(position.stage), position.phase);
}

/// A wgmma ends for its whole warpgroup, so one thread can speak for all. With the cluster as its
/// scope, the arrival would cost a fence.
void StageRing::release(const Index &stage, const Index &member) const {
  const char *arrive = clusterSize == 1
                           ? "@p mbarrier.arrive.shared::cta.b64 _, [$0];"
                           : ".reg .b32 remote; @p mapa.shared::cluster.u32 remote, $0, $1; "
                             "@p mbarrier.arrive.shared::cluster.b64 _, [remote];";
  emit.assembly("{ .reg .pred p; setp.lt.u32 p, $1, " + llvm::Twine(clusterSize) + "; " + arrive +
                    " }",
                {emit.valueOf(empty(stage)), emit.valueOf(member)});
}

void Warpgroups::run(Emitter &emit, Emitter::Callback<void()> initialize,
                     Emitter::Callback<void()> produce,
                     Emitter::Callback<void(const Index &, const Index &)> consume) const {
  const bool handsOver = handsOverRegisters && consumers == 2;
  emit.parallel(Emitter::Level::Threads, (1 + consumers) * warpgroupSize, [&](const Point &point) {
    const Index &thread = point[0];
    const Index warp = uniform(emit, thread / warpSize);
    emit.when(emit.within(thread, 1), [&] {
      initialize();
      emit.assembly("fence.mbarrier_init.release.cluster;");
    });
    if (clusterSize > 1)
      emit.assembly("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;");
    else
      emit.barrier();
    emit.when(
        emit.within(warp, warpgroupSize / warpSize),
        [&] {
          if (handsOver)
            emit.assembly("setmaxnreg.dec.sync.aligned.u32 40;");
          emit.when(emit.within(warp, 1), [&] { emit.when(isElected(emit), produce); });
        },
        [&] {
          if (handsOver)
            emit.assembly("setmaxnreg.inc.sync.aligned.u32 232;");
          consume((warp / (warpgroupSize / warpSize)) - 1, thread % warpgroupSize);
        });
    // A block must outlive the arrivals that the others send it.
    if (clusterSize > 1)
      emit.assembly("barrier.cluster.arrive; barrier.cluster.wait;");
  });
}

void meetInWarpgroup(Emitter &emit, const Index &consumer) {
  emit.assembly("bar.sync $0, " + llvm::Twine(warpgroupSize) + ";", {emit.valueOf(consumer + 1)});
}

} // namespace tiletune::kernels
