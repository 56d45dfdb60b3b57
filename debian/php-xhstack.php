mod build/xhprof.so
mod debian/xhprof.ini
