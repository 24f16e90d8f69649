sources = ['layers.cpp', 'models.cpp']
sources += eigen.found() ? ['shape_agreement.cpp'] : []
sources += json.found() ? ['model_checkpoints.cpp'] : []
joined = custom_target(input: sources, output: 'joined.cpp', command: join)
test('layers', executable('layers', joined, dependencies: [test_dep, eigen, json]))

test('describe_model', python, args: [files('describe_model.py'), describe_model, meson.current_source_dir() / '../data/models'])
