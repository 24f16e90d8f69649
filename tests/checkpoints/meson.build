if not json.found()
  subdir_done()
endif

suites += {'checkpoints': files('checkpoints.cpp')}
test(
  'check_checkpoint',
  python,
  args: [files('example.py'), check_checkpoint, meson.current_source_dir() / '../data/checkpoints'],
  depends: check_checkpoint,
  timeout: 120,
)
