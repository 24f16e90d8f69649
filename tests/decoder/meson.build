example = '../../docs/examples'
unchecked_models = static_library(
  'unchecked_models',
  example / 'decoder/on_tensors.cpp',
  example / 'decoder/on_buffers.cpp',
  include_directories: 'unchecked',
)
decoder_main = decoder.extract_objects('decoder.cpp')
unchecked_decoder = executable(
  'unchecked_decoder',
  objects: decoder_main,
  link_with: [unchecked_models, decoder_kernels, conform_library],
)
test('decoder', python, args: [files('example.py'), decoder, unchecked_decoder], suite: 'slow')

# Whichever model has no mistake is linked in its unchecked form, which is quick to build.
decoder_driver = static_library('decoder_driver', objects: decoder_main)
test(
  'decoder_mistakes',
  python,
  args: [files('mistakes.py'), decoder_driver, unchecked_models, decoder_kernels, conform_library, '--', cpp_command],
  suite: 'slow',
  priority: 1,
  timeout: 900,
)
