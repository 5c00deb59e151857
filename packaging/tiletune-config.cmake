# Defines tiletune::tuner and tiletune::lookup, two names for the one library.

include("${CMAKE_CURRENT_LIST_DIR}/tiletune-targets.cmake")

# A project that builds tiletune itself gets the same headers from tiletune-tuner.
foreach(name IN ITEMS tiletune::tuner tiletune-tuner)
  if(NOT TARGET ${name})
    add_library(${name} INTERFACE IMPORTED)
    set_target_properties(${name} PROPERTIES INTERFACE_LINK_LIBRARIES tiletune::lookup)
  endif()
endforeach()
