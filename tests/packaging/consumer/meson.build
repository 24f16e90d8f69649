project('consumer', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=plain'])
executable('consumer', 'consumer.cpp', dependencies: dependency('conform', version: '>=0.1'))
