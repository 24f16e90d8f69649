doctest = dependency('doctest', required: false, include_type: 'system')
if not doctest.found()
  message('doctest is missing, so the tests are left out; tests/run installs it')
  subdir_done()
endif

python = find_program('python3')
test_include = include_directories('.')
test_data = '-DCONFORM_TEST_DATA="@0@"'.format(meson.current_source_dir() / 'data')

# doctest's main, and the corpus checks, which are the one place that compiles every rule for run time.
support = static_library(
  'support',
  files('support/corpus.cpp', 'support/main.cpp', 'support/properties.cpp', 'support/reference.cpp', 'support/typed_case.cpp'),
  cpp_args: test_data,
  include_directories: test_include,
  dependencies: [conform_dep, doctest],
)
test_dep = declare_dependency(
  link_with: support,
  compile_args: test_data,
  include_directories: test_include,
  dependencies: [conform_dep, doctest],
)

subdir('algebra')
subdir('inference')
subdir('types')
subdir('rules')
subdir('contracts')
subdir('adapters')
subdir('testing')
subdir('checkpoints')
subdir('layers')
subdir('limits')
subdir('compile')
