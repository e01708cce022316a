// Forks a loaded Lean once for each step of a check, and confines each child. Checker/Fork.lean declares these functions.
//
// A child that has been confined can compute, use the files that it had open, and map the library's.
// Any other system call kills it.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <lean/lean.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#error "erdos runs on x86-64 and AArch64"
#endif

// Lean's runtime still believes in its event loop's descriptors, which have low numbers.
#define SPOILT_DESCRIPTORS 32

static int may_open_the_library;

static void require(int holds, const char *what) {
  if (!holds) {
    perror(what);
    _exit(1);
  }
}

static lean_obj_res done(void) { return lean_io_result_mk_ok(lean_box(0)); }

#include "lazy_mappings.h"

lean_obj_res erdos_stop_workers(void) {
  lean_finalize_task_manager();
  return done();
}

// Gives up all of the parent's descriptors. A write to one of their numbers fails from now on.
static void drop_descriptors(void) {
  require(syscall(SYS_close_range, 0, ~0U, 0) == 0, "close_range");
  require(open("/dev/null", O_RDWR) == 0 && dup(0) == 1 && dup(0) == 2, "/dev/null");
  for (int number = 3; number < SPOILT_DESCRIPTORS; number++) {
    require(open("/dev/null", O_RDONLY) == number, "/dev/null");
  }
}

// Keeps from the children all memory that they could write for each other. In Docker, the event loop has such a ring.
static void withhold_shared_memory(void) {
  FILE *mappings = fopen("/proc/self/maps", "r");
  require(mappings != NULL, "/proc/self/maps");
  size_t start, end;
  char access[5];
  while (fscanf(mappings, "%zx-%zx %4s%*[^\n]", &start, &end, access) == 3) {
    if (access[1] == 'w' && access[3] == 's') {
      require(madvise((void *)start, end - start, MADV_DONTFORK) == 0, "madvise");
    }
  }
  require(feof(mappings), "/proc/self/maps");
  fclose(mappings);
}

// Forks once for each byte of standard input, and prints the child's wait status when it has ended.
// Only children return from this, each with its number. So the parent never changes, and never has two children.
lean_obj_res erdos_become_child(void) {
  // With several arenas, glibc would open files in /proc and /sys.
  mallopt(M_ARENA_MAX, 1);
  may_open_the_library = lets_children_open_the_library();
  withhold_shared_memory();
  fflush(NULL);
  require(dprintf(1, "\nready\n") > 0, "write");
  char signal;
  for (size_t number = 0; read(0, &signal, 1) == 1; number++) {
    pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0) {
      drop_descriptors();
      // It starts no thread before there is a task, but it reads how many cores there are.
      lean_init_task_manager();
      return lean_io_result_mk_ok(lean_box(number));
    }
    int status;
    require(waitpid(child, &status, 0) == child, "waitpid");
    require(dprintf(1, "%d\n", status) > 0, "write");
  }
  _exit(0);
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define KILL RETURN(SECCOMP_RET_KILL_PROCESS)
#define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), RETURN(action)
#define ALLOW(call) ON(call, SECCOMP_RET_ALLOW)
// Both architectures are little-endian, so this reads the low half of the argument.
#define ALLOW_WITH_FLAG(call, argument, flag)                                                     \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 4), LOAD(args[argument]),                    \
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, flag, 0, 1), RETURN(SECCOMP_RET_ALLOW), KILL
#define ON_LAZY_OPEN(action)                                                                      \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 4), LOAD(args[2]),                           \
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, LAZY_OPEN_FLAGS, 0, 1), RETURN(action), KILL

static void filter_system_calls(void) {
  struct sock_filter rules[] = {
      LOAD(arch),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0),
      KILL,
      LOAD(nr),
      ON_LAZY_OPEN(may_open_the_library ? SECCOMP_RET_ALLOW : SECCOMP_RET_KILL_PROCESS),
      // Its own memory.
      ALLOW(mmap),
      ALLOW(munmap),
      ALLOW(mprotect),
      ALLOW(mremap),
      ALLOW(madvise),
      ALLOW(brk),
      // Its own threads. The flags of clone3 cannot be read here, and glibc falls back to clone.
      ALLOW_WITH_FLAG(clone, 0, CLONE_THREAD),
      ON(clone3, SECCOMP_RET_ERRNO | ENOSYS),
      ALLOW(futex),
      ALLOW(set_robust_list),
      ALLOW(rseq),
      ALLOW(rt_sigprocmask),
      ALLOW(rt_sigaction),
      ALLOW(rt_sigreturn),
      ALLOW(sigaltstack),
      ALLOW(sched_yield),
      ALLOW(restart_syscall),
      ALLOW(exit),
      ALLOW(exit_group),
      // The files that it has open. glibc's fstat passes this flag, with which a path can be asked about too.
      ALLOW(read),
      ALLOW(write),
      ALLOW(lseek),
      ALLOW(close),
      ALLOW(fstat),
      ALLOW_WITH_FLAG(newfstatat, 3, AT_EMPTY_PATH),
      // Questions that change nothing.
      ALLOW(clock_gettime),
      ALLOW(clock_nanosleep),
      ALLOW(nanosleep),
      ALLOW(getpid),
      ALLOW(gettid),
      ALLOW(getrandom),
      ALLOW(getrusage),
      ALLOW(sched_getaffinity),
      KILL,
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0, "seccomp");
}

// The child has one thread here, and each later one is confined like it.
lean_obj_res erdos_confine(size_t most_bytes_in_a_file) {
  struct rlimit size = {most_bytes_in_a_file, most_bytes_in_a_file};
  require(setrlimit(RLIMIT_FSIZE, &size) == 0, "setrlimit");
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "no_new_privs");
  if (may_open_the_library) read_only_the_library();
  filter_system_calls();
  return done();
}
