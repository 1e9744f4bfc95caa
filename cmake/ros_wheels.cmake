# What a build on the ROS wheels from PyPI needs. With a ROS distro, none of it changes anything.

# Their Python targets list include directories of the machine that built them.
function(forget_missing_includes)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target ${targets})
    get_target_property(directories ${target} INTERFACE_INCLUDE_DIRECTORIES)
    foreach(directory ${directories})
      if(NOT EXISTS "${directory}")
        set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
      endif()
    endforeach()
  endforeach()
endfunction()

# rosidl opens these libraries by bare name. In a wheel they lie inside the Python package, off the loader's
# path, so they must be loaded already: as dependencies of the library that opens them.
function(preload_typesupport)
  set(prefix ${PROJECT_NAME}__rosidl_typesupport)
  target_link_options(${prefix}_c PRIVATE "LINKER:--no-as-needed")
  target_link_libraries(${prefix}_c PRIVATE ${prefix}_fastrtps_c ${prefix}_introspection_c)
endfunction()
