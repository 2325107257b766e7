/* Prints one of SimGrid's flags after it has read the command line: int|bool|double NAME --cfg=... */
#include <simgrid/engine.h>
#include <smpi/smpi.h>
#include <stdio.h>
#include <xbt/config.h>

int main(int argc, char **argv) {
    smpi_init_options();
    simgrid_init(&argc, argv);
    if (argv[1][0] == 'i') printf("%d", sg_cfg_get_int(argv[2]));
    if (argv[1][0] == 'b') printf("%s", sg_cfg_get_boolean(argv[2]) ? "true" : "false");
    if (argv[1][0] == 'd') printf("%.17g", sg_cfg_get_double(argv[2]));
    return 0;
}
