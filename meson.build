project(
  'conform',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'buildtype=plain', 'pkgconfig.relocatable=true'],
)

boost = dependency('boost', version: '>=1.74', include_type: 'system')
conform_dep = declare_dependency(include_directories: include_directories('include'), dependencies: boost)
meson.override_dependency('conform', conform_dep)

install_subdir('include/conform', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'conform',
  description: 'Checks tensor shapes at compile time and at run time. Needs C++20 and the headers of Boost',
  install_dir: get_option('datadir') / 'pkgconfig',
)
subdir('.cmake')

# Behind a switch, since `meson install` first builds all that is configured.
if not meson.is_subproject() and meson.get_external_property('develop', false)
  add_project_arguments('-Wconversion', '-Wshadow', language: 'cpp')
  subdir('docs/examples')
  subdir('tests')
elif not meson.is_subproject()
  message('For the tests and examples, use tests/run or set up with --native-file tests/tools/develop.ini')
endif
