# Installs the licences of the libraries that are compiled into the programs. Each is known by a
# file of its package; licences.sh finds the package and its text.

set(third_party
  ${LLVM_DIR}/LLVMConfig.cmake ${Boost_CONFIG} ${CLI11_CONFIG} ${Eigen3_CONFIG} ${fmt_CONFIG}
  ${nlohmann_json_CONFIG} ${SQLiteCpp_CONFIG} ${XXHASH_LIBRARY} ${ZLIB_ARCHIVE}
  ${RAPIDJSON_INCLUDE}/rapidjson/reader.h ${LLVM_LIBRARY_DIR}/libMLIRIR.a)
list(JOIN third_party "\n" lines)
# The bundle adds to this list.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/third-party.txt "${lines}\n")

install(CODE "
  execute_process(
    COMMAND \"${CMAKE_CURRENT_SOURCE_DIR}/licences.sh\"
            \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${docs}/third-party\"
    INPUT_FILE \"${CMAKE_CURRENT_BINARY_DIR}/third-party.txt\" RESULT_VARIABLE failed)
  if(failed)
    message(WARNING \"Add the missing licences before you pass this copy on.\")
  endif()" COMPONENT programs)
if(TILETUNE_CHART_JS)
  install(FILES ../report/page/chart-licence.txt DESTINATION ${docs}/third-party
          RENAME chart.js.txt COMPONENT data)
endif()
