# Defines conform::conform for the headers in conform_INCLUDE_DIR, or else sets conform_NOT_FOUND_MESSAGE.
unset(conform_NOT_FOUND_MESSAGE)
if(TARGET conform::conform)
  return()
endif()

# Not find_package(Boost), which since CMake 3.30 needs more of Boost than its headers.
if(NOT TARGET Boost::headers)
  find_path(conform_BOOST_INCLUDE_DIR boost/hana.hpp
    HINTS ${Boost_INCLUDE_DIR} ${Boost_ROOT} ${BOOST_ROOT} ENV Boost_ROOT ENV BOOST_ROOT
    PATH_SUFFIXES include)
  if(NOT conform_BOOST_INCLUDE_DIR)
    set(conform_NOT_FOUND_MESSAGE "conform needs the headers of Boost 1.74 or later: install them, or set Boost_ROOT")
    return()
  endif()
endif()

add_library(conform::conform INTERFACE IMPORTED)
target_compile_features(conform::conform INTERFACE cxx_std_20)
target_include_directories(conform::conform INTERFACE "${conform_INCLUDE_DIR}")
if(TARGET Boost::headers)
  target_link_libraries(conform::conform INTERFACE Boost::headers)
else()
  target_include_directories(conform::conform INTERFACE "${conform_BOOST_INCLUDE_DIR}")
endif()
