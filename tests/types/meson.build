joined = custom_target(input: ['shapes.cpp', 'calls.cpp'], output: 'joined.cpp', command: join)
test('types', executable('types', joined, dependencies: test_dep))

# Checks stay on, and everything builds, in the leanest configuration.
lean = executable(
  'lean',
  'lean.cpp',
  cpp_args: ['-fno-exceptions', '-fno-rtti', '-DNDEBUG'],
  dependencies: conform_dep,
)
test('lean', lean)
