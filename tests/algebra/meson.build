identities = custom_target(
  input: ['identities.py', '../data/algebra.tsv'],
  output: 'identities.cpp',
  command: [python, '@INPUT@', '@OUTPUT@'],
)
joined = custom_target(input: ['algebra.cpp', identities], output: 'joined.cpp', command: join)
test('algebra', executable('algebra', joined, dependencies: test_dep))
