project(
  'xhstack',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments('-Wshadow', '-Wformat=2', '-Wno-format-nonliteral', '-Wvla'),
  language: 'c',
)

# The command.

static = get_option('static')
libraries = [
  dependency('threads'),
  cc.find_library('iberty'),
  cc.find_library('m'),
  cc.find_library('dl'),
  # Headers only: xxHash is inlined, and libcurl is loaded when a push needs it.
  dependency('libxxhash').partial_dependency(compile_args: true),
  dependency('libcurl').partial_dependency(compile_args: true),
]
foreach name : ['libdw', 'libelf', 'jansson', 'libprotobuf-c', 'zlib', 'liblzma', 'libdeflate', 'ncursesw']
  libraries += dependency(name, static: static)
endforeach
source_root = include_directories('src')
command_args = [
  '-Wmissing-prototypes',
  '-Wstrict-prototypes',
  '-DXHSTACK_VERSION="@0@"'.format(meson.project_version()),
]
if static
  command_args += ['-DXHSTACK_STATIC', '-ffunction-sections', '-fdata-sections']
endif

# Everything below cli/ is a library, which the unit tests link too.
sources = []
foreach folder : [
  'base',
  'arch',
  'process',
  'symbols',
  'unwind',
  'capture',
  'php',
  'inspect',
  'dump',
  'profile',
  'naming',
  'record',
  'formats',
  'report',
  'run',
  'push',
  'top',
  'watch',
  'cli',
]
  subdir('src' / folder)
endforeach
subdir('web')

core = static_library(
  'xhstack',
  sources,
  c_args: command_args,
  include_directories: source_root,
  dependencies: libraries,
)
core_dependency = declare_dependency(link_with: core, include_directories: source_root, dependencies: libraries)

products = [
  executable(
    'xhstack',
    command_sources,
    c_args: command_args,
    link_args: static ? ['-static-pie', '-Wl,--gc-sections'] : [],
    dependencies: core_dependency,
  ),
]

# The extension. It builds alone with phpize too.

php_config = find_program(get_option('php_config'), required: get_option('extension'))
if php_config.found()
  subdir('ext')
  php_headers = []
  foreach flag : run_command(php_config, '--includes', check: true).stdout().split()
    php_headers += '-isystem' + flag.substring(2)
  endforeach
  products += shared_module(
    'xhprof',
    extension_sources,
    name_prefix: '',
    c_args: php_headers + extension_args,
    gnu_symbol_visibility: 'hidden',
    # A plain PHP can't load a sanitized module.
    override_options: ['b_sanitize=none'],
    dependencies: dependency('threads'),
  )
endif

alias_target('products', products)

# The tests.

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests/unit')
  subdir('tests/proof')
  subdir('tests/targets')
  # tests/fuzz/run builds the real fuzzers; this keeps their source compiling, and linted.
  foreach name : ['core', 'module', 'perf_map', 'php', 'reader']
    static_library(name + '_fuzzer', 'tests/fuzz' / name + '_fuzzer.c', dependencies: core_dependency)
  endforeach
  if php_config.found()
    shared_module(
      'other_xhprof',
      'tests/data/extension/other_xhprof.c',
      name_prefix: '',
      c_args: php_headers,
      override_options: ['b_sanitize=none'],
    )
  endif
endif
