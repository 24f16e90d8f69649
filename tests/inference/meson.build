sources = ['graph.cpp', 'notation.cpp', 'registry.cpp', 'vocabulary.cpp']
joined = custom_target(input: sources, output: 'joined.cpp', command: join)
test('inference', executable('inference', joined, dependencies: [test_dep, dependency('threads')]))
