if not json.found()
  subdir_done()
endif

test('checkpoints', executable('checkpoints', 'checkpoints.cpp', dependencies: [test_dep, json]), timeout: 120)
test(
  'check_checkpoint',
  python,
  args: [files('example.py'), check_checkpoint, meson.current_source_dir() / '../data/checkpoints'],
  depends: check_checkpoint,
  timeout: 120,
)
