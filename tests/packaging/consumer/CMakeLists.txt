cmake_minimum_required(VERSION 3.18...3.25)
project(consumer CXX)

if(SOURCE)
  include(FetchContent)
  FetchContent_Declare(conform ${SOURCE} SOURCE_SUBDIR .cmake)
  FetchContent_MakeAvailable(conform)
elseif(CHECKOUT)
  add_subdirectory(${CHECKOUT}/.cmake conform)
else()
  find_package(conform 99 QUIET)
  if(conform_FOUND)
    message(FATAL_ERROR "conform claims to be version 99")
  endif()
  add_subdirectory(sibling)
  find_package(conform 0.1 REQUIRED)
endif()
if(NOT conform_VERSION VERSION_GREATER_EQUAL 0.1)
  message(FATAL_ERROR "conform_VERSION is '${conform_VERSION}'")
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE conform::conform)

add_executable(compiled EXCLUDE_FROM_ALL compiled.cpp)
target_link_libraries(compiled PRIVATE conform::compiled)

add_library(plugin SHARED EXCLUDE_FROM_ALL compiled.cpp)
target_link_libraries(plugin PRIVATE conform::compiled)

# Only generated: a library that links the compiled mode can be exported.
add_library(exported STATIC EXCLUDE_FROM_ALL compiled.cpp)
target_link_libraries(exported PUBLIC conform::compiled)
export(TARGETS exported FILE exported.cmake)
