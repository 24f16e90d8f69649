# One test for each family of rules: its own file, and a sample of its corpus rows through types.
families = {
  'block_recurrent': {
    'tensorflow_kernels.tsv': [
      'lstm_block_cell', 'lstm_block_cell_grad', 'block_lstm', 'block_lstm_grad', 'gru_block_cell',
      'gru_block_cell_grad',
    ],
  },
  'recurrent': {'pytorch_recurrent.tsv': ['lstm_cell', 'gru_cell', 'lstm', 'gru', 'rnn']},
  'attention': {'pytorch_attention.tsv': ['scaled_dot_product_attention', 'multi_head_attention']},
  'dense': {'pytorch_nn.tsv': ['linear', 'embedding', 'layer_norm', 'cross_entropy']},
  'convolution': {'pytorch_nn.tsv': ['conv', 'conv_transpose', 'max_pool', 'avg_pool', 'adaptive_pool']},
  'matmul': {'pytorch_tensor.tsv': ['matmul', 'broadcast']},
  'reshape': {
    'pytorch_tensor.tsv': ['reshape', 'flatten', 'unflatten', 'permute', 'transpose', 'squeeze', 'unsqueeze'],
  },
  'concat': {'pytorch_tensor.tsv': ['concat', 'stack', 'split', 'chunk']},
  'resize': {'pytorch_tensor.tsv': ['slice', 'pad', 'tile', 'broadcast_to']},
  'selection': {'pytorch_tensor.tsv': ['gather', 'index_select', 'topk', 'reduce']},
  'einstein': {'pytorch_tensor.tsv': ['einsum', 'rearrange']},
}

mistake_cases = custom_target(
  input: ['../tools/mistake_cases.py', '../data/mistakes.tsv'],
  output: 'mistake_cases.inc',
  command: [python, '@INPUT0@', '@OUTPUT@', '@INPUT1@'],
)
test('mistakes', executable('mistakes', 'mistakes.cpp', mistake_cases, dependencies: test_dep))
test('rule_table', executable('rule_table', 'rule_table.cpp', dependencies: test_dep))

foreach family, corpora : families
  test(family, executable(family, family + '.cpp', dependencies: test_dep))
  foreach corpus, ops : corpora
    cases = custom_target(
      input: ['../tools/typed_cases.py', '../data' / corpus],
      output: family + '_typed.cpp',
      command: [python, '@INPUT0@', '@OUTPUT@', '@INPUT1@', ops],
    )
    typed = executable(family + '_typed', cases, dependencies: test_dep, build_by_default: false)
    test(family + '_typed', typed, suite: 'typed')
  endforeach
endforeach
