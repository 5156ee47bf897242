/* What the C tests share. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tickwire.h"

static inline void expect(bool holds, const char *what, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: not so: %s\nthe last error: %s\n", file, line, what, tickwire_error());
        exit(1);
    }
}

#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
#define OK(call) EXPECT((call) == TICKWIRE_OK)
#define FAILS(status, call) EXPECT((call) == TICKWIRE_ERROR_##status)
#define FIELD tickwire_value_field
#define IS(value, string) EXPECT(strcmp((value)->text, string) == 0)
#define HAS(value, part) EXPECT(strstr((value)->text, part) != NULL)
#define FUNCTION(name)                                                                          \
    static void name(__attribute__((unused)) void *data, __attribute__((unused)) TickwireCall call, \
                     __attribute__((unused)) const TickwireValue *args, __attribute__((unused)) size_t count)
