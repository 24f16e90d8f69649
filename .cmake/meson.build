# The CMake package, written here so that installing does not need CMake.
package_dir = get_option('datadir') / 'cmake' / 'conform'

# Meson keeps a folder absolute only if it lies outside the prefix, and then nothing can be relocated.
fs = import('fs')
if fs.is_absolute(package_dir) or fs.is_absolute(get_option('includedir'))
  headers = get_option('prefix') / get_option('includedir')
else
  headers = '${CMAKE_CURRENT_LIST_DIR}'
  foreach folder : package_dir.split('/')
    headers = headers / '..'
  endforeach
  headers = headers / get_option('includedir')
endif

foreach name : ['conformConfig.cmake', 'conformConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {'HEADERS': headers, 'VERSION': meson.project_version()},
    format: 'cmake@',
    install_dir: package_dir,
  )
endforeach
install_data('conformTarget.cmake', install_dir: package_dir)
