test('limits', executable('limits', 'extremes.cpp', 'limits.cpp', dependencies: test_dep), timeout: 300)
