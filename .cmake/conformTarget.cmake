# Defines conform::conform and conform::compiled for the headers in conform_INCLUDE_DIR, or else sets
# conform_NOT_FOUND_MESSAGE.
unset(conform_NOT_FOUND_MESSAGE)

# Not find_package(Boost), which since CMake 3.30 needs more of Boost than its headers.
function(_conform_find_boost)
  set(needed "conform needs the headers of Boost 1.74 or later")
  if(TARGET Boost::headers)
    get_target_property(folders Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
  else()
    find_path(conform_BOOST_INCLUDE_DIR boost/hana.hpp
      HINTS ${Boost_INCLUDE_DIR} ${Boost_ROOT} ${BOOST_ROOT} ENV Boost_ROOT ENV BOOST_ROOT
      PATH_SUFFIXES include)
    if(NOT conform_BOOST_INCLUDE_DIR)
      set(conform_NOT_FOUND_MESSAGE "${needed}: install them, or set Boost_ROOT" PARENT_SCOPE)
      return()
    endif()
    set(folders "${conform_BOOST_INCLUDE_DIR}")
  endif()

  foreach(folder IN LISTS folders)
    if(EXISTS "${folder}/boost/version.hpp")
      file(STRINGS "${folder}/boost/version.hpp" line REGEX "^#define BOOST_LIB_VERSION ")
      string(REGEX REPLACE ".*\"([0-9]+)_([0-9]+).*" "\\1.\\2" version "${line}")
      if(version VERSION_LESS 1.74)
        set(conform_NOT_FOUND_MESSAGE "${needed}, but those in ${folder} are ${version}: set Boost_ROOT" PARENT_SCOPE)
        unset(conform_BOOST_INCLUDE_DIR CACHE)  # so that the next run looks again
      endif()
      return()
    endif()
  endforeach()
endfunction()

if(NOT TARGET conform::conform)
  _conform_find_boost()
  if(conform_NOT_FOUND_MESSAGE)
    return()
  endif()

  add_library(conform::conform INTERFACE IMPORTED)
  target_compile_features(conform::conform INTERFACE cxx_std_20)
  # Not cuda_std_20, which CMake knows for nvcc only from 3.25.2 on.
  target_compile_options(conform::conform INTERFACE
    "$<$<AND:$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>,$<NOT:$<BOOL:$<TARGET_PROPERTY:CUDA_STANDARD>>>>:-std=c++20>")
  target_include_directories(conform::conform INTERFACE "${conform_INCLUDE_DIR}")
  if(TARGET Boost::headers)
    target_link_libraries(conform::conform INTERFACE Boost::headers)
  else()
    target_include_directories(conform::conform INTERFACE "${conform_BOOST_INCLUDE_DIR}")
  endif()
endif()

if(TARGET conform::compiled OR NOT CMAKE_CXX_COMPILER_LOADED)
  return()
endif()

# The engine is built in the user's build, with its compiler and flags, and only for a target that links it.
if(NOT TARGET conform_engine)
  add_library(conform_engine STATIC EXCLUDE_FROM_ALL "${conform_INCLUDE_DIR}/conform/implementation.cpp")
  target_compile_definitions(conform_engine PRIVATE CONFORM_SEPARATE_COMPILATION)
  target_link_libraries(conform_engine PRIVATE conform::conform)
  get_property(_conform_has_shared_libraries GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
  set_target_properties(conform_engine PROPERTIES POSITION_INDEPENDENT_CODE "${_conform_has_shared_libraries}")
  unset(_conform_has_shared_libraries)
endif()

# Imported, so that a user can export a target that links it.
add_library(conform::compiled INTERFACE IMPORTED)
target_compile_definitions(conform::compiled INTERFACE CONFORM_SEPARATE_COMPILATION)
target_link_libraries(conform::compiled INTERFACE conform::conform conform_engine)
