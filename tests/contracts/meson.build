suites += {'contracts': files('nested.cpp', 'with_shape.cpp')}
