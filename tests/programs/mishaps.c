// A preloaded library that brings about what is hard to time or to set up without root. Each variable is optional.
//
//   MISHAP_FOLDER        the folder whose files are watched
//   MISHAP_PAUSE_AT      after a process has written this many bytes there, or else before it renames a file there, it
//                        writes its id to MISHAP_SIGN, and waits for as long as that file exists
//   MISHAP_FULL_AT       the disk is full after this many bytes
//   MISHAP_NO_TMPFILE    the file system has no files without a name, as NFS has none
//   MISHAP_STRANGER      the other end of each Unix socket seems to be another user's
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static size_t written;
static bool has_paused;

static size_t number(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : (size_t)-1;
}

static bool is_watched(const char *path) {
    const char *folder = getenv("MISHAP_FOLDER");
    return folder && strncmp(path, folder, strlen(folder)) == 0;
}

static void pause_once(void) {
    const char *sign = getenv("MISHAP_SIGN");
    char id[16];
    snprintf(id, sizeof id, "%d", getpid());
    if (sign && !has_paused && symlink(id, sign) == 0) {
        has_paused = true;
        while (readlink(sign, id, sizeof id) > 0) usleep(2000);
    }
}

ssize_t write(int file, const void *bytes, size_t size) {
    char link[40], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (!getenv("MISHAP_FOLDER") || readlink(link, path, sizeof path - 1) < 0 || !is_watched(path))
        return REAL(write)(file, bytes, size);
    size_t pause_at = number("MISHAP_PAUSE_AT"), full_at = number("MISHAP_FULL_AT");
    if (written == pause_at) pause_once();
    if (written >= full_at) return errno = ENOSPC, -1;
    size_t next = written < pause_at && pause_at < full_at ? pause_at : full_at;
    ssize_t result = REAL(write)(file, bytes, size < next - written ? size : next - written);
    if (result > 0) written += result;
    return result;
}

int rename(const char *from, const char *to) {
    if (is_watched(to)) pause_once();
    return REAL(rename)(from, to);
}

int open64(const char *path, int flags, ...) {
    bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;
    va_start(rest, flags);
    mode_t mode = is_nameless || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (is_nameless && getenv("MISHAP_NO_TMPFILE")) return errno = EOPNOTSUPP, -1;
    return REAL(open64)(path, flags, mode);
}

int getsockopt(int socket, int level, int option, void *value, socklen_t *size) {
    int result = REAL(getsockopt)(socket, level, option, value, size);
    if (result == 0 && level == SOL_SOCKET && option == SO_PEERCRED && getenv("MISHAP_STRANGER"))
        ((struct ucred *)value)->uid += 1;
    return result;
}
