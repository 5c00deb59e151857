# What `cmake --install` installs. The programs find their files relative to themselves, so the
# folders are fixed. The bundle takes the component `data`.

set(docs share/doc/tiletune)

set_target_properties(tune tune-compile tune-run PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tune tune-compile tune-run DESTINATION bin COMPONENT programs)

install(DIRECTORY ../search-spaces DESTINATION share/tiletune COMPONENT data)
install(FILES space.schema.json DESTINATION share/tiletune COMPONENT data)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME tune
        COMPONENT data)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md)
install(FILES ${pages} ../LICENSE ../NOTICE DESTINATION ${docs} COMPONENT data)
install(DIRECTORY ../docs DESTINATION ${docs} COMPONENT data USE_SOURCE_PERMISSIONS)
# The manual links to the examples as ../search-spaces/.
file(CREATE_LINK ../../tiletune/search-spaces ${CMAKE_CURRENT_BINARY_DIR}/search-spaces SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/search-spaces DESTINATION ${docs} COMPONENT data)

include(LookupPackage.cmake)
include(ThirdParty.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(Debian.cmake)
endif()
