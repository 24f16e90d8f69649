suites += {'contracts': files('nested.cpp', 'checked.cpp', 'conditions.cpp', 'with_shape.cpp')}
