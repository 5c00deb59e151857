#pragma once

#include "tuner/export/Recompile.h"

#include <map>

namespace tiletune::inline tuner_export {

/// The files, by name, that reproduce a trial with the stock tools. `account` describes the trial.
std::map<std::string, std::string> reproFiles(const Recompiled &rebuilt,
                                              const std::string &account);

} // namespace tiletune::inline tuner_export
