--TEST--
curl_exec's URL loses its password and query values, unless xhprof.collect_additional_info is 2
--SKIPIF--
<?php if (!extension_loaded('curl')) die("skip this PHP has no curl");
--FILE--
<?php
require __DIR__ . '/check.inc';
// Only file:// is allowed, so nothing is sent.
$curl = curl_init();
curl_setopt_array($curl, [CURLOPT_PROTOCOLS => CURLPROTO_FILE, CURLOPT_PROXY => '']);
foreach ([
    [1, 'http://ann:secret@localhost:8080/a@b?token=secret&empty=&secret#secret'],
    [1, 'http://ann:se/cr?et@localhost/a'],
    [1, 'ann:secret@localhost?next=http://b/'],
    [1, 'http://[::1]:80/a@b'],
    [1, 'http://localhost/?c2VjcmV0IQ==&a=c2VjcmV0IQ=='],
    [2, 'http://ann:secret@localhost/?token=secret'],
] as [$setting, $url]) {
    ini_set('xhprof.collect_additional_info', $setting);
    curl_setopt($curl, CURLOPT_URL, $url);
    xhprof_enable();
    curl_exec($curl);
    show(xhprof_disable());
}
--EXPECT--
main()==>curl_exec#http://localhost:8080/a@b?token=?&empty=?&? 1
main()==>curl_exec#http://localhost/a 1
main()==>curl_exec#localhost?next=? 1
main()==>curl_exec#http://[::1]:80/a@b 1
main()==>curl_exec#http://localhost/??&a=? 1
main()==>curl_exec#http://ann:secret@localhost/?token=secret 1
