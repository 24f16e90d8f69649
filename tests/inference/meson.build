suites += {'inference': files('graph.cpp', 'notation.cpp', 'vocabulary.cpp')}
suites += {'registry': files('registry.cpp')}  # apart, since ThreadSanitizer runs it too
