identities = custom_target(
  input: ['identities.py', '../data/algebra.tsv'],
  output: 'identities.cpp',
  command: [python, '@INPUT@', '@OUTPUT@'],
)
test('algebra', executable('algebra', 'algebra.cpp', identities, dependencies: test_dep))
