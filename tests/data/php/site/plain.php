<?php
// Never makes PHP build its array of server variables.
sleep(600);
