doctest = dependency('doctest', required: false, include_type: 'system')
if not doctest.found()
  message('doctest is missing, so the tests are left out; tests/run installs it')
  subdir_done()
endif

python = find_program('python3')
test_include = include_directories('.')
test_data = '-DCONFORM_TEST_DATA="@0@"'.format(meson.current_source_dir() / 'data')

# Compiling the engine takes longer than most test files do, so the sources of a test are joined into one.
join = [python, files('tools/join.py'), '@OUTPUT@', '@INPUT@']

# doctest's main, and the corpus checks, which are the one place that compiles every rule for run time.
sources = files('support/corpus.cpp', 'support/properties.cpp', 'support/reference.cpp', 'support/typed_case.cpp')
support = static_library(
  'support',
  custom_target(input: sources, output: 'support.cpp', command: join),
  'support/main.cpp',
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

# The slowest to build come first, so that no processor waits at the end.
subdir('rules')
subdir('layers')
subdir('checkpoints')
subdir('contracts')
subdir('adapters')
subdir('types')
subdir('inference')
subdir('testing')
subdir('algebra')
subdir('limits')
subdir('compile')
