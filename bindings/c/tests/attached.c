/* A game that runs until a debugger sets its flag. It then prints its recording. */

#include <threads.h>

#include "expect.h"

int main(void) {
    TickwireHandle level, host, simulation;
    TickwireValue done = {0}, recording;
    OK(tickwire_level_from_text("flag done", TICKWIRE_DEFAULTS, &level));
    OK(tickwire_host_new(&host) || tickwire_host_recording(host));
    OK(tickwire_start(level, host, &simulation));
    OK(tickwire_listen(simulation));
    fputs("listening\n", stderr);
    while (!done.integer) {
        thrd_sleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
        OK(tickwire_tick(simulation) || tickwire_flag(simulation, "done", &done));
    }
    OK(tickwire_recording(simulation, &recording));
    fwrite(recording.text, 1, recording.length, stdout);
    return tickwire_value_free(&recording) || tickwire_free(simulation) || tickwire_free(host) || tickwire_free(level);
}
