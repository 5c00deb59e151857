#pragma once

#include <string_view>

namespace tiletune {

std::string_view releaseVersion();

// Digests of the sources behind each part, made by the build. No change to the lowering or the
// verifier can therefore be answered from results that an older one stored.
std::string_view protocolVersion();
std::string_view loweringVersion();
std::string_view verifierVersion();

} // namespace tiletune
