# Writes OUTPUT, the definitions behind core/Version.h. Run with -DROOT, -DRELEASE and -DOUTPUT.

function(digest_sources result folder)
  file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/${folder}/*.cpp ${ROOT}/${folder}/*.h
       ${ROOT}/${folder}/*.td)
  set(hashes "")
  foreach(file IN LISTS files)
    file(SHA256 ${ROOT}/${file} hash)
    string(APPEND hashes ${hash})
  endforeach()
  string(SHA256 hash "${hashes}")
  string(SUBSTRING ${hash} 0 12 hash)
  set(${result} ${hash} PARENT_SCOPE)
endfunction()

digest_sources(protocol core)
digest_sources(lowering transforms)
digest_sources(verifier runtime)
file(SHA256 ${ROOT}/core/ComparisonKernel.cpp comparison)
string(SHA256 verifier "${verifier}${comparison}")
string(SUBSTRING ${verifier} 0 12 verifier)
# A worker on another machine must agree in all three.
string(SHA256 protocol "${protocol}${lowering}${verifier}")
string(SUBSTRING ${protocol} 0 12 protocol)
file(WRITE ${OUTPUT} "#include \"core/Version.h\"
std::string_view tiletune::releaseVersion() { return \"${RELEASE}\"; }
std::string_view tiletune::protocolVersion() { return \"${RELEASE}-${protocol}\"; }
std::string_view tiletune::loweringVersion() { return \"${lowering}\"; }
std::string_view tiletune::verifierVersion() { return \"${verifier}\"; }
")
