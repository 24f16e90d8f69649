# Tests that build small programs in each mode; see modes.py.
foreach name : ['g++', 'clang++-19']
  compiler = find_program(name, required: false)
  if compiler.found()
    foreach kind : ['sizes', 'messages']
      test(
        f'mode_@kind@_@name@',
        python,
        args: [files('modes.py'), kind, compiler.full_path(), compile_flags, name == 'g++' ? large_heap : []],
        suite: 'slow',
        priority: 1,
        timeout: 900,
      )
    endforeach
  endif
endforeach
