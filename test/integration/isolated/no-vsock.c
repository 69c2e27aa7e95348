/* Preloaded into adbd, which would listen on vsock too. A network namespace may not confine that. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int socket(int family, int kind, int protocol) {
  if (family != AF_VSOCK) return syscall(SYS_socket, family, kind, protocol);
  errno = EAFNOSUPPORT;
  return -1;
}
