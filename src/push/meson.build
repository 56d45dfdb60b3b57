sources += files(
  'base64.c',
  'courier.c',
  'credentials.c',
  'endpoint.c',
  'libcurl.c',
  'outbox.c',
  'protocol.c',
  'pyroscope.c',
  'pyroscope_series.c',
  'server.c',
  'xhgui.c',
)
