"""The system calls that a confined run may make, as a seccomp filter built by libseccomp.

Any other call fails as if the kernel did not have it, which makes the C library try an older one.
So there is no way to connect, to trace or signal another process, or to change a file unopened.
"""

import ctypes
import errno
import os
import socket
from functools import cache

# These act on the process itself, on what it has open, or on paths that Landlock checks.
# libseccomp leaves out the names that an architecture does not have.
ALLOWED = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile
    close close_range dup dup2 dup3 pipe pipe2 creat ftruncate fsync fdatasync fadvise64 flock
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
    getdents getdents64 readlink readlinkat getcwd chdir fchdir umask
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat
    brk mmap munmap mremap mprotect madvise msync mbind get_mempolicy membarrier
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    sendto recvfrom shutdown getsockname getpeername getsockopt
    fork vfork execve exit exit_group wait4 waitid futex set_robust_list set_tid_address rseq
    arch_prctl sched_yield sched_getaffinity getcpu getpriority getrlimit getrusage times
    getpid getppid gettid getpgrp getuid geteuid getresuid getgid getegid getresgid getgroups
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait
    sigaltstack restart_syscall pause alarm getitimer setitimer
    timer_create timer_settime timer_delete nanosleep clock_nanosleep
    time gettimeofday clock_gettime clock_getres uname sysinfo getrandom
"""
# These report success and do nothing. Landlock does not guard a file's mode, which copying sets.
# And a process that cannot leave its group cannot outlive the run.
IGNORED = "chmod fchmod fchmodat fchmodat2 setsid setpgid"

# Constants from the headers of libseccomp and the kernel.
ALLOW, FAIL_WITH = 0x7FFF0000, 0x50000
NOT_EQUAL, LESS, EQUAL, MASKED_EQUAL = 1, 2, 4, 7
NEW_NAMESPACES, ACCESS_MODE, SOCKET_TYPE, SET_THREAD_NAME = 0x7E020000, 3, 0xF, 15


class Condition(ctypes.Structure):
    """libseccomp's ``scmp_arg_cmp``. For MASKED_EQUAL, the operands are a mask and a value."""

    _fields_ = [
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("first", ctypes.c_uint64),
        ("second", ctypes.c_uint64),
    ]


Rule = tuple[str, int, list[Condition]]  # a call, what happens, and when


def _rules() -> list[Rule]:
    import fcntl
    import termios

    allowed_if = [
        ("clone", Condition(0, MASKED_EQUAL, NEW_NAMESPACES, 0)),
        ("kill", Condition(0, EQUAL, 0)),  # its own group
        ("kill", Condition(0, EQUAL, os.getpid())),
        ("tgkill", Condition(0, EQUAL, os.getpid())),
        ("prlimit64", Condition(0, EQUAL, 0)),
        ("prctl", Condition(0, EQUAL, SET_THREAD_NAME)),
        # Later commands can direct a signal at another process.
        ("fcntl", Condition(1, LESS, fcntl.F_SETOWN)),
        ("fcntl", Condition(1, EQUAL, fcntl.F_DUPFD_CLOEXEC)),
    ]
    for request in (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.TCGETS):
        allowed_if.append(("ioctl", Condition(1, EQUAL, request)))
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    for name, flags in [("open", 1), ("openat", 2)]:
        allowed_if += [
            (name, Condition(flags, MASKED_EQUAL, ACCESS_MODE | os.O_TRUNC, os.O_RDONLY)),
            (name, Condition(flags, MASKED_EQUAL, ACCESS_MODE, os.O_WRONLY)),
            (name, Condition(flags, MASKED_EQUAL, ACCESS_MODE, os.O_RDWR)),
        ]
    # asyncio needs a pair of sockets. Unlike datagram sockets, these reach only each other.
    stream = Condition(1, MASKED_EQUAL, SOCKET_TYPE, socket.SOCK_STREAM)
    return [
        *((name, ALLOW, []) for name in ALLOWED.split()),
        *((name, ALLOW, [condition]) for name, condition in allowed_if),
        *((name, FAIL_WITH | 0, []) for name in IGNORED.split()),
        ("socketpair", ALLOW, [Condition(0, EQUAL, socket.AF_UNIX), stream]),
        ("socket", FAIL_WITH | errno.EACCES, []),
        # Setting a file's times is ignored too. Path.touch gives none, and must fail to create it.
        ("utimensat", FAIL_WITH | 0, [Condition(1, EQUAL, 0)]),
        ("utimensat", FAIL_WITH | 0, [Condition(2, NOT_EQUAL, 0)]),
        ("listxattr", FAIL_WITH | errno.ENOTSUP, []),
    ]


@cache
def library() -> ctypes.CDLL:
    try:
        seccomp = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise OSError("the system's package libseccomp2, or libseccomp, is not installed") from None
    seccomp.seccomp_init.restype = ctypes.c_void_p
    return seccomp


def install_filter() -> None:
    """Filter the calls of this thread, and of every thread and process that it starts."""
    seccomp = library()
    context = ctypes.c_void_p(seccomp.seccomp_init(FAIL_WITH | errno.ENOSYS))
    for name, action, conditions in _rules():
        number = seccomp.seccomp_syscall_resolve_name(name.encode())
        if number >= 0:
            array = (Condition * len(conditions))(*conditions)
            _check(seccomp.seccomp_rule_add_array(context, action, number, len(array), array))
    _check(seccomp.seccomp_load(context))


def _check(result: int) -> None:
    if result < 0:
        raise OSError(f"seccomp failed: {os.strerror(-result)}")
