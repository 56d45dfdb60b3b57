/* Declares the ini settings to PHP, which stores their values in the globals. */
#pragma once

/* From MINIT and MSHUTDOWN. */
void ini_register(int type, int module_number);
void ini_unregister(int type, int module_number);
