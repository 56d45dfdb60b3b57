sources += files(
  'base64.c',
  'continuous.c',
  'credentials.c',
  'endpoint.c',
  'libcurl.c',
  'outbox.c',
  'protocol.c',
  'pyroscope.c',
  'pyroscope_series.c',
  'sender.c',
  'server.c',
  'xhgui.c',
)
