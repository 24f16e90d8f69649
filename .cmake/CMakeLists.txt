# For FetchContent, with SOURCE_SUBDIR .cmake. It defines conform::conform and builds nothing.
cmake_minimum_required(VERSION 3.18...3.25)
project(conform LANGUAGES CXX)

get_filename_component(conform_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../include" ABSOLUTE)
if(NOT TARGET conform::conform)
  include("${CMAKE_CURRENT_LIST_DIR}/conformTarget.cmake")
  if(conform_NOT_FOUND_MESSAGE)
    message(FATAL_ERROR "${conform_NOT_FOUND_MESSAGE}")
  endif()
  set_target_properties(conform::conform PROPERTIES IMPORTED_GLOBAL TRUE)
endif()
