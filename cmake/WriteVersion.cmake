# Writes OUTPUT, the definitions behind core/Version.h. Run with -DROOT, -DRELEASE and -DOUTPUT.

# digest_sources(RESULT PATTERN...): each pattern matches at any depth.
function(digest_sources result)
  list(TRANSFORM ARGN PREPEND ${ROOT}/)
  file(GLOB_RECURSE files ${ARGN})
  list(FILTER files INCLUDE REGEX "[.](cpp|h|td)$")
  set(hashes "")
  foreach(file IN LISTS files)
    file(SHA256 ${file} hash)
    string(APPEND hashes ${hash})
  endforeach()
  string(SHA256 hash "${hashes}")
  string(SUBSTRING ${hash} 0 12 hash)
  set(${result} ${hash} PARENT_SCOPE)
endfunction()

digest_sources(protocol core/* transforms/* runtime/*)
digest_sources(lowering transforms/*)
# Every device has its reference computed on the CPU.
set(common core/Statistics.* runtime/Runner.* runtime/device/* runtime/verify/* runtime/timing/*
           runtime/host/* runtime/jit/* runtime/cpu/*)
list(APPEND common core/PayloadFacts.* core/VerificationCost.h transforms/instrument/*)
digest_sources(cpu ${common} core/AccessHooks.h transforms/targets/cpu/Checked*
               transforms/targets/cpu/MemoryAccesses.*)
digest_sources(gpu ${common} core/ComparisonKernel.* runtime/cuda/*)
digest_sources(emulator ${common} core/TargetTable.* runtime/ptx/* runtime/emulator/*)
file(WRITE ${OUTPUT} "#include \"core/TargetTable.h\"
#include \"core/Version.h\"
std::string_view tiletune::releaseVersion() { return \"${RELEASE}\"; }
std::string_view tiletune::protocolVersion() { return \"${RELEASE}-${protocol}\"; }
std::string_view tiletune::loweringVersion() { return \"${lowering}\"; }
std::string_view tiletune::verifierVersion(const DeviceInfo &device) {
  if (device.isEmulated)
    return \"${emulator}\";
  return infoOf(device.machine.target).isGpu ? \"${gpu}\" : \"${cpu}\";
}
")
