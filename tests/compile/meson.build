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

compile_flags = ['-std=' + get_option('cpp_std'), '-I' + meson.project_source_root() / 'include']
eigen_flags = run_command('pkg-config', '--cflags', 'eigen3', check: false).stdout().replace('-I', '-isystem').split()

scripts = {}
foreach name : ['g++', 'clang++-19']
  compiler = find_program(name, required: false)
  if compiler.found()
    foreach source : mistakes
      scripts += {f'@source@_@name@': [files('check.py', source + '.cpp'), compiler.full_path(), compile_flags]}
    endforeach
    scripts += {
      f'limits_@name@': [files('compiles.py', 'limits.cpp'), compiler.full_path(), compile_flags],
      f'codegen_@name@': [files('codegen.py', 'codegen.cpp'), compiler.full_path(), compile_flags, eigen_flags],
    }
  endif
endforeach

# The C++ in the manual compiles, and prints what the manual quotes.
list_pages = 'import os, sys; os.chdir(sys.argv[1]); print(*sorted("../../docs/" + f for f in os.listdir("../../docs") if f.endswith(".md")))'
pages = run_command(python, '-c', list_pages, meson.current_source_dir(), check: true).stdout().split()
foreach page : pages + '../../README.md'
  scripts += {
    'docs_' + import('fs').stem(page): [
      files('../tools/check_docs.py', page),
      meson.get_compiler('cpp').cmd_array(),
      compile_flags,
      eigen_flags,
    ],
  }
endforeach

foreach name, script : scripts
  stamp = meson.current_build_dir() / name + '.passed'
  test(
    name,
    python,
    args: [files('../tools/unless_passed.py'), stamp, script],
    suite: name.endswith('clang++-19') ? 'slow' : 'compile',
    priority: name.startswith('codegen') or name.startswith('docs') ? 1 : 0,  # the longest start first
    timeout: 600,
  )
endforeach
