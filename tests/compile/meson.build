# Tests that run a real compiler. Each source holds its mistakes and their corrected twin; see check.py.
mistakes = [
  'wrong_weight',
  'wrong_bias',
  'swapped_axes',
  'key_value_length',
  'uneven_heads',
  'misuse',
  'contracts',
  'wrong_layer',
]

compile_flags = ['-std=c++20', '-I' + meson.project_source_root() / 'include']
compilers = {}
foreach name : ['g++', 'clang++-19']
  found = find_program(name, required: false)
  if found.found()
    compilers += {name: found.full_path()}
  endif
endforeach

foreach name, compiler : compilers
  foreach source : mistakes
    test(
      '@0@_@1@'.format(source, name),
      python,
      args: [files('check.py', source + '.cpp'), compiler, compile_flags],
      suite: 'compile',
      timeout: 300,
    )
  endforeach
  test(
    'limits_' + name,
    find_program(compiler),
    args: [compile_flags, '-fsyntax-only', files('limits.cpp')],
    suite: 'compile',
    timeout: 300,
  )
  test(
    'codegen_' + name,
    python,
    args: [files('codegen.py', 'codegen.cpp'), compiler, compile_flags],
    suite: 'compile',
    timeout: 300,
  )
endforeach
