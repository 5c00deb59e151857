# What the wheel holds beside the Python modules. Its programs need no LLVM.

set(programs tune-static tune-compile-static tune-run-static)
add_custom_target(wheel-contents)
add_dependencies(wheel-contents _native ${programs})
target_link_options(_native PRIVATE -s -Wl,--as-needed,--disable-new-dtags)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN)

install(TARGETS ${programs} _native RUNTIME_DEPENDENCY_SET wheel-libraries
        RUNTIME DESTINATION tiletune/bin COMPONENT wheel
        LIBRARY DESTINATION tiletune/lib COMPONENT wheel)
# The C and C++ runtimes are the system's, since PyTorch shares them.
install(RUNTIME_DEPENDENCY_SET wheel-libraries DESTINATION tiletune/lib COMPONENT wheel
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|z|dl|rt|pthread|gcc_s|stdc[+][+])[.]so")
install(DIRECTORY ../search-spaces DESTINATION tiletune/share/tiletune COMPONENT wheel)
install(FILES ../packaging/space.schema.json DESTINATION tiletune/share/tiletune COMPONENT wheel)
install(FILES _tiletune_command.py DESTINATION . COMPONENT wheel)
file(GLOB nanobind_licence ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_licence} DESTINATION tiletune/share/third-party RENAME nanobind.txt
        COMPONENT wheel)
install(CODE "execute_process(COMMAND ${PROJECT_SOURCE_DIR}/packaging/licences.sh
                \${CMAKE_INSTALL_PREFIX}/tiletune/share/third-party
                INPUT_FILE ${PROJECT_BINARY_DIR}/packaging/third-party.txt
                COMMAND_ERROR_IS_FATAL ANY)"
        COMPONENT wheel)
