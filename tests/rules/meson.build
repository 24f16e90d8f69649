# A sample of every rule's rows through types.
foreach corpus : ['pytorch_tensor', 'pytorch_nn', 'tensorflow_kernels', 'pytorch_recurrent', 'pytorch_attention']
  name = corpus + '_typed'
  cases = custom_target(
    input: ['../tools/typed_cases.py', '../data' / corpus + '.tsv'],
    output: name + '.cpp',
    command: [python, '@INPUT0@', '@OUTPUT@', '@INPUT1@'],
  )
  test(name, executable(name, cases, dependencies: test_dep, build_by_default: false), suite: 'slow')
endforeach

mistake_cases = custom_target(
  input: ['../tools/mistake_cases.py', '../data/mistakes.tsv'],
  output: 'mistake_cases.inc',
  command: [python, '@INPUT0@', '@OUTPUT@', '@INPUT1@'],
)
sources = [
  'attention.cpp',
  'block_recurrent.cpp',
  'concat.cpp',
  'convolution.cpp',
  'dense.cpp',
  'einstein.cpp',
  'matmul.cpp',
  'mistakes.cpp',
  'recurrent.cpp',
  'reshape.cpp',
  'resize.cpp',
  'rule_table.cpp',
  'selection.cpp',
]
joined = custom_target(input: sources, output: 'joined.cpp', command: join)
test('rules', executable('rules', joined, mistake_cases, dependencies: test_dep), timeout: 120)
