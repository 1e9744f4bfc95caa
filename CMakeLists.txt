cmake_minimum_required(VERSION 3.22)
project(crowd_nodes)

option(CROWD_NODES_WHEEL "Build the messages alone, for setup.py to put into the Python package" OFF)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

include(cmake/ros_wheels.cmake)
forget_missing_includes()

file(GLOB messages RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES geometry_msgs std_msgs)
ament_export_dependencies(rosidl_default_runtime)

if(CROWD_NODES_WHEEL)
  preload_typesupport()
else()
  # rosidl owns crowd_nodes/__init__.py and msg/, and ament_python_install_package would clash with it.
  ament_get_python_install_dir(python_dir)
  install(DIRECTORY crowd_nodes/ models config DESTINATION "${python_dir}/${PROJECT_NAME}"
    PATTERN __pycache__ EXCLUDE
    PATTERN msg EXCLUDE
    PATTERN "*.so" EXCLUDE
    REGEX "/crowd_nodes/__init__\\.py$" EXCLUDE)
  # Recorded bags carry the definitions.
  install(FILES ${messages} DESTINATION "${python_dir}/${PROJECT_NAME}/msg")
  install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME})

  function(install_executable name module destination)
    configure_file(cmake/executable.py.in executables/${name} @ONLY)
    install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/executables/${name}" DESTINATION ${destination})
  endfunction()

  install_executable(crowd-nodes crowd_nodes.cli.main bin)
  foreach(node drone_camera crowd_localizer crowd_mapper crowd_operator stereo_capture person_detector stereo_verifier)
    install_executable(${node} crowd_nodes.ros.nodes.${node} lib/${PROJECT_NAME})
  endforeach()
endif()

ament_package()
