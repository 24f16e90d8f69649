if not json.found()
  subdir_done()
endif

suites += {'checkpoints': files('checkpoints.cpp', 'schemas.cpp')}
foreach name : ['families', 'gguf', 'safetensors']
  test(
    name,
    python,
    args: ['-B', files(name + '.py'), check_checkpoint, meson.current_source_dir() / '../data/checkpoints'],
    depends: check_checkpoint,
    timeout: 120,
  )
endforeach
