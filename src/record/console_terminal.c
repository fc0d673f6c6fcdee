#include "record/console_terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* With EXTPROC, the master is told of each change of modes. */
static bool make_transparent(int fd, struct termios modes)
{
    modes.c_oflag &= ~(tcflag_t)OPOST;
    modes.c_lflag |= EXTPROC;
    return tcsetattr(fd, TCSANOW, &modes) == 0;
}

bool stand_in_open(int terminal, int ends[2])
{
    struct termios modes;
    int flags = O_RDWR | O_NOCTTY | O_CLOEXEC, master = posix_openpt(flags), slave = -1;
    char name[64];
    if (master >= 0 && unlockpt(master) == 0 && ptsname_r(master, name, sizeof name) == 0 &&
        (slave = open(name, flags)) >= 0 && tcgetattr(terminal, &modes) == 0 &&
        make_transparent(slave, modes) && ioctl(master, TIOCPKT, &(int){1}) == 0) {
        stand_in_take_size(master, terminal);
        ends[0] = master;
        ends[1] = slave;
        return true;
    }
    int cause = errno;
    if (master >= 0)
        close(master);
    if (slave >= 0)
        close(slave);
    errno = cause;
    return false;
}

bool stand_in_take_size(int master, int terminal)
{
    struct winsize real, own;
    return ioctl(terminal, TIOCGWINSZ, &real) == 0 && ioctl(master, TIOCGWINSZ, &own) == 0 &&
           (real.ws_row != own.ws_row || real.ws_col != own.ws_col) &&
           ioctl(master, TIOCSWINSZ, &real) == 0;
}

void stand_in_pass_modes(int master, int terminal)
{
    struct termios wanted, real;
    if (tcgetattr(master, &wanted) != 0 || tcgetattr(terminal, &real) != 0)
        return;
    if ((wanted.c_oflag & OPOST) || !(wanted.c_lflag & EXTPROC))
        make_transparent(master, wanted);
    wanted.c_oflag = (wanted.c_oflag & ~(tcflag_t)OPOST) | (real.c_oflag & OPOST);
    wanted.c_lflag = (wanted.c_lflag & ~(tcflag_t)EXTPROC) | (real.c_lflag & EXTPROC);
    wanted.c_cflag = real.c_cflag;
    tcsetattr(terminal, TCSANOW, &wanted);
}
