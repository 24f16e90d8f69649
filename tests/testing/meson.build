suites += {'testing': files('language.cpp', 'tensorflow.cpp')}
