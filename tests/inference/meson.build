test('inference', executable('inference', 'graph.cpp', 'notation.cpp', 'registry.cpp', 'vocabulary.cpp', dependencies: [test_dep, dependency('threads')]))
