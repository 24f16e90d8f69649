suites += {'types': files('calls.cpp', 'habits.cpp', 'shapes.cpp')}

# Checks stay on, and everything builds, in the leanest configuration.
lean = executable(
  'lean',
  'lean.cpp',
  cpp_args: ['-fno-exceptions', '-fno-rtti', '-DNDEBUG'],
  dependencies: conform_dep,
)
test('lean', lean)
