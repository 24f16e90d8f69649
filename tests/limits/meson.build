suites += {'extremes': files('extremes.cpp'), 'limits': files('limits.cpp')}
