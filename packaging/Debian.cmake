# The target `package`, which makes a .deb.

# Debian looks for a package's licence under this name.
file(READ ../NOTICE notice)
file(READ ../LICENSE licence)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/copyright "${notice}\n${licence}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../NOTICE ../LICENSE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/copyright DESTINATION ${docs} COMPONENT programs)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "autotuner for MLIR transform schedules")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"tune finds the fastest parameters for an MLIR transform schedule. It compiles
each candidate, checks its results, times it on a CUDA GPU or the CPU, and
keeps every trial in SQLite. CUDA kernels need the CUDA Toolkit 12 or later.")
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The tiletune project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps misses it, since the build found it through a link of llvm-22-dev.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libllvm22)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
