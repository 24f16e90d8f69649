# The real mdspan and libtorch are in optional/, which .ci/adapters runs.
xtensor = dependency('xtensor', required: false, include_type: 'system')

if eigen.found()
  test('eigen', executable('eigen', 'eigen.cpp', dependencies: [test_dep, eigen]))
endif
if xtensor.found()
  test('xtensor', executable('xtensor', 'xtensor.cpp', dependencies: [test_dep, xtensor]))
endif
if meson.get_compiler('cpp').has_header('dlpack/dlpack.h')
  test('dlpack', executable('dlpack', 'dlpack.cpp', dependencies: test_dep))
endif
