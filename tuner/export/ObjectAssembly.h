#pragma once

#include <map>
#include <string>
#include <vector>

namespace tiletune::inline tuner_export {

/// Lines for the GNU assembler that reproduce the code and data of an x86-64 ELF object, byte for
/// byte, so that a C file can hold the very kernel that was measured. Its entry gets the hidden
/// name `entry`, and the symbols that it imports the names in `imports`, if they are there. Throws
/// InputError for an object that is damaged or of another kind.
std::vector<std::string> objectToAssembly(const std::string &object, const std::string &entry,
                                          const std::map<std::string, std::string> &imports);

} // namespace tiletune::inline tuner_export
