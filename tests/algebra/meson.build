identities = custom_target(
  input: ['identities.py', '../data/algebra.tsv'],
  output: 'identities.cpp',
  command: [python, '@INPUT@', '@OUTPUT@'],
)
suites += {'algebra': [files('algebra.cpp', 'arithmetic.cpp'), identities]}
