executable('small-reads', 'small_reads.c', c_args: target_args, override_options: target_options)
executable(
  'other-php',
  'other_php.c',
  c_args: target_args,
  dependencies: threads,
  export_dynamic: true,
  override_options: target_options,
)
