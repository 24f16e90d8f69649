suites += {'contracts': files('nested.cpp', 'checked.cpp', 'conditions.cpp', 'shapeless.cpp', 'with_shape.cpp')}
