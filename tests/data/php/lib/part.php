<?php
namespace App\Jobs;

function work() { \park(); }
work();
