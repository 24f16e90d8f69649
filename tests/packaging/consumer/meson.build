project('consumer', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=plain'])
executable('consumer', 'consumer.cpp', dependencies: dependency('conform', version: '>=0.1'), install: true)

conform_compiled = dependency('conform-compiled', version: '>=0.1')
executable('compiled', 'compiled.cpp', dependencies: conform_compiled, build_by_default: false)
