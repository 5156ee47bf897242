/* Plays examples/crypt/crypt.wire: pulls the lever, saves, and runs for the gem. docs/c.md says how
 * to build it. Run it from the top of the repository. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tickwire.h"

static void check(TickwireStatus status) {
    if (status != TICKWIRE_OK) {
        fprintf(stderr, "%s\n", tickwire_error());
        exit(1);
    }
}

static void sound(void *game, TickwireCall call, const TickwireValue *args, size_t count) {
    (void)game, (void)call, (void)count;
    printf("You hear a %s.\n", args[0].text);
}

static void strength(void *game, TickwireCall call, const TickwireValue *args, size_t count) {
    (void)args, (void)count;
    TickwireValue result = tickwire_value_int(*(const int *)game);
    check(tickwire_call_return(call, &result));
}

static void hear(void *game, const TickwireValue *event) {
    (void)game;
    const char *kind = tickwire_value_field(event, "kind")->text;
    if (strcmp(kind, "state") == 0 || strcmp(kind, "fault") == 0) {
        long long tick = tickwire_value_field(event, "tick")->integer;
        printf("%lld: %s\n", tick, tickwire_value_field(event, "text")->text);
    }
}

static void walk(TickwireSimulation simulation, int from, int to) {
    TickwireEntity player;
    TickwireKey origin;
    check(tickwire_entity(simulation, "player", &player));
    check(tickwire_key(simulation, "origin", &origin));
    for (int x = from + 1; x <= to; x++) {
        TickwireValue place = tickwire_value_vec3(x, 0, 0);
        check(tickwire_set_key(simulation, player, origin, &place));
        check(tickwire_tick(simulation));
    }
}

int main(void) {
    int muscles = 2;
    TickwireHost host;
    check(tickwire_host_new(&host));
    check(tickwire_host_function(host, "sound(name: string)", sound, NULL));
    check(tickwire_host_function(host, "strength() -> int", strength, &muscles));
    check(tickwire_host_on_event(host, hear, NULL));
    check(tickwire_host_tracing(host));

    TickwireLevel level;
    TickwireSimulation simulation;
    check(tickwire_level_load("examples/crypt/crypt.wire", TICKWIRE_DEFAULTS, TICKWIRE_DISK, &level));
    check(tickwire_start(level, host, &simulation));

    TickwireEntity lever;
    bool is_allowed;
    walk(simulation, 0, 2);
    check(tickwire_entity(simulation, "lever", &lever));
    check(tickwire_perform(simulation, lever, "Pull", NULL, 0, &is_allowed));

    /* The game is switched off and on again while the gate is up. */
    TickwireValue save;
    check(tickwire_save(simulation, &save));
    check(tickwire_free(simulation));
    check(tickwire_resume(level, host, save.text, save.length, TICKWIRE_REFUSE, &simulation, NULL));
    check(tickwire_value_free(&save));

    TickwireValue has_gem;
    walk(simulation, 2, 8);
    check(tickwire_flag(simulation, "has_gem", &has_gem));
    puts(has_gem.integer ? "You have the gem." : "The gem is still there.");

    check(tickwire_free(simulation));
    check(tickwire_free(level));
    check(tickwire_free(host));
    return !has_gem.integer;
}
