sources = ['layers.cpp', 'models.cpp', 'pretrained.cpp']
sources += eigen.found() ? ['shape_agreement.cpp'] : []
suites += {'layers': files(sources)}

test('describe_model', python, args: [files('describe_model.py'), describe_model, meson.current_source_dir() / '../data/models'])
