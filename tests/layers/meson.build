foreach name : ['layers', 'models']
  test(name, executable(name, name + '.cpp', dependencies: test_dep))
endforeach

if eigen.found()
  test('shape_agreement', executable('shape_agreement', 'shape_agreement.cpp', dependencies: [test_dep, eigen]))
endif

test('describe_model', python, args: [files('describe_model.py'), describe_model, meson.current_source_dir() / '../data/models'])

if json.found()
  test('model_checkpoints', executable('model_checkpoints', 'model_checkpoints.cpp', dependencies: [test_dep, json]))
endif
