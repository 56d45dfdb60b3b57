/* What a file may ask of us. Each limit is far above real files, and is stated in
 * docs/formats.md. */
#pragma once

enum {
    MIB = 1 << 20,

    /* A file that is parsed whole, or one document of a JSON file. */
    MAX_DOCUMENT_SIZE = 256 * MIB,
    /* Parsed, a document takes far more room than its text, so its values are counted too. */
    MAX_DOCUMENT_VALUES = 10 * 1000 * 1000,
    MAX_UNPACKED_PPROF_SIZE = 1024 * MIB,
    MAX_PPROF_FRAMES = 200 * 1000 * 1000,
    MAX_PPROF_COMMENTS = 10 * 1000,
    MAX_LINE_SIZE = 16 * MIB,
    MAX_NESTING = 64,

    MAX_STACK_DEPTH = 250 * 1000,
    /* Distinct call chains in one file, counting every chain's beginnings. */
    MAX_CHAINS = 20 * 1000 * 1000,
    MAX_LABELLED_THREADS = 10 * 1000,
    /* Text in which no frame has shown by then is no stack log. */
    MAX_LOG_PREAMBLE = 64 * MIB,

    /* Once this much has come out of gzip, it may be at most so many times what went in. */
    FREE_INFLATION_SIZE = 128 * MIB,
    MAX_INFLATION_RATIO = 300,
};
