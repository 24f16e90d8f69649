suites += {'contracts': files('nested.cpp', 'checked.cpp', 'conditions.cpp', 'kernels.cpp', 'open_sizes.cpp', 'optional_inputs.cpp', 'shapeless.cpp', 'with_shape.cpp')}
