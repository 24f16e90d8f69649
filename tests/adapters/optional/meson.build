# A project of its own, since these libraries are large or not in Debian. .ci/adapters installs them and runs it.
project('optional_adapters', 'cpp', default_options: ['cpp_std=c++20', 'warning_level=3', 'buildtype=plain'])

fs = import('fs')
cpp = meson.get_compiler('cpp')
root = '../../..'
test_dep = declare_dependency(
  link_with: static_library('main', root / 'tests/support/main.cpp'),
  include_directories: include_directories(root / 'include', root / 'tests'),
)

mdspan = root / '.cache/mdspan/include'
if fs.is_dir(mdspan)
  headers = include_directories(mdspan, is_system: true)
  test('mdspan', executable('mdspan', 'mdspan.cpp', include_directories: headers, dependencies: test_dep))
endif

torch = declare_dependency(
  include_directories: include_directories('/usr/include/torch/csrc/api/include', is_system: true),
  dependencies: [cpp.find_library('torch_cpu'), cpp.find_library('c10')],
)
public_names = custom_target(
  output: 'public_names.hpp',
  command: [find_program('python3'), files('public_names.py'), meson.current_source_dir() / root / 'include', '@OUTPUT@'],
  depfile: 'public_names.hpp.d',
)
test('libtorch', executable('libtorch', 'libtorch.cpp', public_names, dependencies: [test_dep, torch]))
