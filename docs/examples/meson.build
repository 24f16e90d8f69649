
compiler_output = custom_target(
  input: ['mistake/capture.py', 'mistake/mistake.cpp'],
  output: 'compiler_output.hpp',
  command: [find_program('python3'), '@INPUT0@', '@OUTPUT@', meson.project_source_root(), '@INPUT1@', meson.get_compiler('cpp').cmd_array()],
)
tour = executable('tour', 'tour.cpp', compiler_output, dependencies: conform_dep)
test('tour', tour)

doctest = dependency('doctest', required: false, include_type: 'system')
if doctest.found()
  test('custom_op', executable('custom_op', 'custom_op.cpp', dependencies: [conform_dep, doctest]))
endif

json = dependency('nlohmann_json', required: false, include_type: 'system')
if json.found()
  check_checkpoint = executable(
    'check_checkpoint',
    'check_checkpoint.cpp',
    dependencies: [conform_dep, json],
    override_options: ['optimization=1'],  # it is run on real files, which can have 100,000 tensors
  )
endif

eigen = dependency('eigen3', required: false, include_type: 'system')
if eigen.found()
  # Without Eigen's own assertions and under AddressSanitizer, so that only the contracts can stop a mistake.
  contracts_example = executable(
    'contracts',
    'contracts.cpp',
    cpp_args: ['-DNDEBUG', '-fsanitize=address'],
    link_args: '-fsanitize=address',
    dependencies: [conform_dep, eigen],
  )
  test('contracts_example', contracts_example)
endif
describe_model = executable('describe_model', 'describe_model.cpp', dependencies: conform_dep)
