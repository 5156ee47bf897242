/* Plays the inputs that tests/bindings/README.md describes, in that folder, and prints the trace. */

#include <inttypes.h>

#include "expect.h"

FUNCTION(divide) {
    TickwireValue result = tickwire_value_float(args[0].x / (double)args[1].integer);
    OK(tickwire_call_return(call, &result));
}

FUNCTION(echo) { OK(tickwire_call_return(call, &args[0])); }

FUNCTION(knock) {
    TickwireValue times = tickwire_value_int(7);
    OK(tickwire_call_queue(call, &args[0], "Ring", &times, 1, &args[0]));
}

FUNCTION(refuse) { OK(tickwire_call_fail(call, "no luck")); }

static void print(void *out, const TickwireValue *event) {
    fprintf(out, "%" PRId64 " %" PRId64 " %s\n", FIELD(event, "tick")->integer,
            FIELD(event, "depth")->integer, FIELD(event, "text")->text);
}

static TickwireEntity entity(TickwireSimulation simulation, const char *name) {
    TickwireEntity found;
    OK(tickwire_entity(simulation, name, &found));
    return found;
}

static void act(TickwireSimulation it, const char *line) {
    char a[32], b[32], c[32];
    double x, y, z;
    TickwireValue value = tickwire_value_int(0);
    int words;
    if (sscanf(line, "tick %" SCNd64, &value.integer) == 1) {
        while (value.integer--) OK(tickwire_tick(it));
    } else if (sscanf(line, "move %31s %lf %lf %lf", a, &x, &y, &z) == 4) {
        value = tickwire_value_vec3(x, y, z);
        OK(tickwire_set(it, entity(it, a), "origin", &value));
    } else if (sscanf(line, "flag %31s %" SCNd64, a, &value.integer) == 2) {
        OK(tickwire_set_flag(it, a, &value));
    } else if (sscanf(line, "copy %31s %31s %31s", a, b, c) == 3) {
        OK(tickwire_get(it, entity(it, a), b, &value));
        OK(tickwire_set(it, entity(it, c), b, &value));
        OK(tickwire_value_free(&value));
    } else if ((words = sscanf(line, "fire %31s %31s %" SCNd64, a, b, &value.integer)) >= 2) {
        TickwireValue target = tickwire_value_text(a);
        OK(tickwire_fire(it, &target, b, &value, words == 3, NULL));
    } else {
        bool is_allowed;
        EXPECT(sscanf(line, "perform %31s %" SCNd64, a, &value.integer) == 2);
        OK(tickwire_perform(it, TICKWIRE_WORLD, a, &value, 1, &is_allowed));
        puts(is_allowed ? "allowed" : "refused");
    }
}

int main(void) {
    static char save[1 << 16];
    FILE *file = fopen("expected.save", "rb");
    EXPECT(file != NULL);
    size_t length = fread(save, 1, sizeof save, file);
    fclose(file);

    TickwireHandle options, level, host, simulation;
    OK(tickwire_options_new(&options));
    OK(tickwire_options_seed(options, 7));
    OK(tickwire_level_load("level.wire", options, TICKWIRE_DISK, &level));
    OK(tickwire_host_new(&host));
    OK(tickwire_host_function(host, "divide(a: float, n: int) -> float", divide, NULL));
    OK(tickwire_host_function(host, "echo(text: string) -> string", echo, NULL));
    OK(tickwire_host_function(host, "knock(who: Entity)", knock, NULL));
    OK(tickwire_host_function(host, "refuse()", refuse, NULL));
    OK(tickwire_host_on_event(host, print, stdout));
    OK(tickwire_host_tracing(host));
    OK(tickwire_start(level, host, &simulation));

    for (char line[100]; fgets(line, sizeof line, stdin);) {
        if (strcmp(line, "save\n") == 0) {
            TickwireValue own;
            OK(tickwire_save(simulation, &own));
            EXPECT(own.length == length && memcmp(own.text, save, length) == 0);
            OK(tickwire_value_free(&own));
        } else if (strcmp(line, "resume\n") == 0) {
            OK(tickwire_free(simulation));
            OK(tickwire_resume(level, host, save, length, TICKWIRE_REFUSE, &simulation, NULL));
        } else {
            act(simulation, line);
        }
    }
    return tickwire_free(options) || tickwire_free(level) || tickwire_free(host) || tickwire_free(simulation);
}
