// Maps a module's file as Lean does, makes that lazy, and prints what a confined child can then do.

#include "fork.c"

static const char *map(const char *path, size_t terabyte, char written) {
  char *text = mmap((void *)(terabyte << 40), 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE, open(path, O_RDONLY), 0);
  if (written) text[0] = written;
  return text;
}

// Prints the child's exit status, or the signal that ended it.
#define TRY(name, action)                                                                  \
  do {                                                                                     \
    int status;                                                                            \
    if (fork() == 0) {                                                                     \
      erdos_confine(0);                                                                    \
      _exit(action);                                                                       \
    }                                                                                      \
    wait(&status);                                                                         \
    if (WIFSIGNALED(status)) dprintf(1, "%s: SIG%s\n", name, sigabbrev_np(WTERMSIG(status))); \
    else dprintf(1, "%s: %d\n", name, WEXITSTATUS(status));                                \
  } while (0)
#define OPEN(path, flags) (syscall(SYS_openat, AT_FDCWD, path, flags) < 0 ? errno : 0)

int main(void) {
  const char *module = map("/tmp/lib/A.olean", 1, 0), *changed = map("/tmp/lib/B.olean", 9, 'c');
  const char *replaced = map("/tmp/lib/C.olean", 5, 0);
  TRY("opening before anything is lazy", OPEN("/tmp/lib/A.olean", LAZY_OPEN_FLAGS));
  make_mappings_lazy();
  require(rename("/tmp/lib/D.olean", "/tmp/lib/C.olean") == 0, "rename");
  dprintf(1, "lazy files: %zu\n", lazy_count);
  dprintf(1, "a further file has its address: %d\n", map("/tmp/secret", 3, 0) == (char *)(3UL << 40));
  dprintf(1, "another takes that: %d\n", map("/tmp/secret", 3, 0) == (char *)(3UL << 40));
  dprintf(1, "another takes a lazy file's: %d\n", map("/tmp/secret", 1, 0) == module);
  TRY("reading a module", module[0]);
  TRY("reading one that the parent changed", changed[0]);
  TRY("reading one that was replaced", replaced[0]);
  TRY("writing to a module", *(volatile char *)module = 0);
  TRY("opening another file", OPEN("/tmp/secret", LAZY_OPEN_FLAGS));
  TRY("opening it through the library", OPEN("/tmp/lib/../secret", LAZY_OPEN_FLAGS));
  TRY("opening a folder", OPEN("/tmp/lib", LAZY_OPEN_FLAGS));
  TRY("opening a process's memory", OPEN("/proc/1/mem", LAZY_OPEN_FLAGS));
  TRY("opening a descriptor", OPEN("/proc/self/fd/1", LAZY_OPEN_FLAGS));
  TRY("opening as Lean does", OPEN("/tmp/lib/A.olean", O_RDONLY | O_CLOEXEC));
  TRY("opening to write", OPEN("/tmp/lib/A.olean", LAZY_OPEN_FLAGS | O_RDWR));
}
