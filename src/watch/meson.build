sources += files(
  'anchor.c',
  'cause.c',
  'folder.c',
  'notice.c',
  'onset.c',
  'quota.c',
  'saver.c',
  'snapshots.c',
  'watch.c',
)
