joined = custom_target(input: ['extremes.cpp', 'limits.cpp'], output: 'joined.cpp', command: join)
test('limits', executable('limits', joined, dependencies: test_dep), timeout: 300)
