#pragma once

#include "core/PayloadOutline.h"
#include "tuner/space/Problem.h"

namespace tiletune::inline tuner_run {

/// The space of one fusion group of `file`: its function as the payload, its sequence as the
/// schedule, and its parameters without their prefix. Nothing in it tells of the rest of the
/// payload, so equal groups get the same space. Throws InputError if the schedule has no such
/// sequence.
SpaceFile cutOutGroup(const SpaceFile &file, const Problem &problem, const FusionGroup &group,
                      const Machine &machine);

/// Those of `bindings` that belong to `group`, without their prefix.
Bindings bindingsOfGroup(const Bindings &bindings, const std::string &group);

} // namespace tiletune::inline tuner_run
