joined = custom_target(input: ['with_shape.cpp', 'nested.cpp'], output: 'joined.cpp', command: join)
test('contracts', executable('contracts', joined, dependencies: test_dep))
