--TEST--
The stub file, the settings and php --ri describe the extension as it is
--INI--
xhprof.auto_token=secret
xhprof.use_tsc=0
--FILE--
<?php
require __DIR__ . '/check.inc';
function signature(string $name): array {
    $function = new ReflectionFunction($name);
    $describe = fn ($parameter) => [$parameter->name, (string) $parameter->getType(), $parameter->isOptional() ? $parameter->getDefaultValue() : 'required'];
    return [array_map($describe, $function->getParameters()), (string) $function->getReturnType()];
}
eval('namespace Stub;' . substr(file_get_contents(__DIR__ . '/../xhprof.stub.php'), strlen('<?php')));
$extension = new ReflectionExtension('xhprof');
same('functions', preg_filter('/^stub\\\\/', '', array_values(preg_grep('/^stub/', get_defined_functions()['user']))), array_keys($extension->getFunctions()));
same('constants', count(get_defined_constants(true)['user']), count($extension->getConstants()));
foreach (array_keys($extension->getFunctions()) as $name) {
    same($name, signature($name), signature("Stub\\$name"));
}
foreach ($extension->getConstants() as $name => $value) {
    same($name, $value, constant("Stub\\$name"));
}
foreach (['output_dir', 'sampling_interval', 'sampling_depth', 'collect_additional_info'] as $name) {
    same("access to $name", INI_ALL, ini_get_all('xhprof')["xhprof.$name"]['access']);
}
$extension->info();
--EXPECTF--
xhprof

xhprof support => enabled
Version => 2.3.%d (xhstack)
xhstack version => %d.%d.%d
Clock => CLOCK_MONOTONIC
Tracing => xhprof_enable(), xhprof_disable(), xhprof_pprof()
Flags => XHPROF_FLAGS_NO_BUILTINS, _CPU, _MEMORY
Options => ignored_functions, call_paths
Sampling => xhprof_sample_enable(), xhprof_sample_disable()
Workers => xhprof_job_begin(), xhprof_job_end(), xhprof_label()
Queries and URLs => PDO, mysqli, SQLite3, pgsql, curl, streams, Redis

Directive => Local Value => Master Value
%Axhprof.auto_token => (hidden) => (hidden)
%A
