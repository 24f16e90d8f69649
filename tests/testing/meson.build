joined = custom_target(input: ['language.cpp', 'tensorflow.cpp'], output: 'joined.cpp', command: join)
test('testing', executable('testing', joined, dependencies: test_dep))
