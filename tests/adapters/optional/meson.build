# These libraries are large or not in Debian, so only .ci/run installs them unasked.

mdspan = '../../../.cache/mdspan/include'
if import('fs').is_dir(mdspan)
  program = executable(
    'mdspan',
    'mdspan.cpp',
    include_directories: include_directories(mdspan, is_system: true),
    dependencies: test_dep,
    build_by_default: false,
  )
  test('mdspan', program, suite: 'slow')
endif

if cpp.has_header('ATen/ATen.h')
  public_names = custom_target(
    output: 'public_names.hpp',
    command: [python, files('public_names.py'), meson.project_source_root() / 'include', '@OUTPUT@'],
    depfile: 'public_names.hpp.d',
  )
  program = executable(
    'libtorch',
    'libtorch.cpp',
    public_names,
    cpp_args: '-isystem/usr/include/torch/csrc/api/include',
    dependencies: [test_dep, cpp.find_library('torch_cpu', required: false), cpp.find_library('c10', required: false)],
    build_by_default: false,
  )
  test('libtorch', program, suite: 'slow')
endif
