# Prints: planted, caught, with wrong times, the largest error, real others, false others.
def overlaps($other): .time < $other.time + $other.seconds and $other.time < .time + .seconds;
def distance($a; $b): $a - $b | fabs;

($caught | map(select(.outcome != "lasting"))) as $stalls
| [$planted[] as $plant
   | first($stalls[] | select(overlaps($plant) and .file and (.frames | index($plant.cause))))
   | [distance(.time; $plant.time), distance(.seconds; $plant.seconds)] | max] as $errors
| [$stalls[] | . as $stall | select(any($planted[]; overlaps($stall)) | not)
   | any($delays[]; overlaps($stall))] as $others
| [($planted | length), ($errors | length), ($errors | map(select(. > $slack)) | length),
   ($errors | max // 0), ($others | map(select(.)) | length), ($others | map(select(not)) | length)]
| @tsv
