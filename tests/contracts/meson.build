test('contracts', executable('contracts', 'with_shape.cpp', 'nested.cpp', dependencies: test_dep))
