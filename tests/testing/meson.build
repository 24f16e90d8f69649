test('testing', executable('testing', 'language.cpp', 'tensorflow.cpp', dependencies: test_dep))
