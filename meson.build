project(
  'conform',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'buildtype=plain'],
)

boost = dependency('boost', version: '>=1.74', include_type: 'system')
conform_dep = declare_dependency(include_directories: include_directories('include'), dependencies: boost)
meson.override_dependency('conform', conform_dep)

if not meson.is_subproject()
  add_project_arguments('-Wconversion', '-Wshadow', language: 'cpp')
  subdir('docs/examples')
  subdir('tests')
endif
