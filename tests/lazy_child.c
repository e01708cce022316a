// Makes some modules' files lazy, and prints what a confined child can then do.

#include "fork.c"

#define TERABYTE(count) ((char *)((size_t)(count) << 40))

static void add(const char *path, char *place) { erdos_add_lazy_file(lean_mk_string(path), (size_t)place, 2); }

static int hold_addresses(void) { return lean_unbox(lean_io_result_get_value(erdos_hold_addresses())); }

// Maps a file as Lean does, and returns whether it got its address.
static int gets(char *place) { return mmap(place, 2, PROT_READ, MAP_PRIVATE, open("/tmp/secret", O_RDONLY), 0) == place; }

// Prints a child's exit status, or the signal that ended it.
#define TRY(name, action)                                                                     \
  do {                                                                                        \
    int status;                                                                               \
    if (fork() == 0) _exit(action);                                                           \
    wait(&status);                                                                            \
    if (WIFSIGNALED(status)) dprintf(1, "%s: SIG%s\n", name, sigabbrev_np(WTERMSIG(status))); \
    else dprintf(1, "%s: %d\n", name, WEXITSTATUS(status));                                   \
  } while (0)
#define CONFINED(action) (may_open_the_library = lets_children_open_the_library(), erdos_confine(0), action)
#define OPEN(path, flags) CONFINED(syscall(SYS_openat, AT_FDCWD, path, flags) < 0 ? errno : 0)

// There are more files than all of Mathlib has, and Linux allows 65,530 mappings.
static int read_many_files(void) {
  size_t count = 60000, apart = 1 << 17;
  for (size_t each = 0; each < count; each++) add("/tmp/lib/A.olean", TERABYTE(20) + each * apart);
  int is_right = hold_addresses();
  for (size_t each = 0; each < count; each++) is_right &= TERABYTE(20)[each * apart] == 'a';
  return is_right;
}

void lean_initialize_runtime_module(void);

int main(void) {
  lean_initialize_runtime_module();
  char *module = TERABYTE(1), *longer = TERABYTE(5), *last = TERABYTE(9);
  add("/tmp/lib/A.olean", last);
  add("/tmp/lib/A.olean", module);
  add("/tmp/lib/Longer.olean", longer);
  TRY("opening before anything is lazy", OPEN("/tmp/lib/A.olean", LAZY_OPEN_FLAGS));
  TRY("reading very many", read_many_files());
  TRY("holding two files that overlap", (add("/tmp/lib/A.olean", last), hold_addresses()));
  TRY("holding an address that is taken", (gets(last), hold_addresses()));
  TRY("the others are free after that", (gets(last), hold_addresses(), gets(module) && gets(TERABYTE(3))));
  struct rlimit space = {(size_t)TERABYTE(64), (size_t)TERABYTE(64)};
  TRY("holding under a limit on the address space", (setrlimit(RLIMIT_AS, &space), hold_addresses()));
  gets(TERABYTE(7));
  dprintf(1, "holding around another mapping: %d\n", hold_addresses());
  TRY("a further file gets its address after a module that was read", module[0] == 'a' && gets(TERABYTE(3)));
  dprintf(1, "a further file gets its address: %d\n", gets(TERABYTE(3)));
  TRY("reading the module before it leaves it there", module[0] == 'a' && *TERABYTE(3) == 's');
  TRY("another takes that", gets(TERABYTE(3)));
  TRY("another takes a lazy file's", gets(module) || gets(longer));
  TRY("reading one of another size", longer[0]);
  require(truncate("/tmp/lib/Longer.olean", 2) == 0, "truncate");
  TRY("reading modules", CONFINED(module[0] + last[0]));
  TRY("reading the other mapping", CONFINED(*TERABYTE(7)));
  TRY("reading modules where Landlock refuses them", (unsetenv("LEAN_PATH"), CONFINED(module[0] + last[0])));
  TRY("opening one there", (unsetenv("LEAN_PATH"), OPEN("/tmp/lib/A.olean", LAZY_OPEN_FLAGS)));
  TRY("writing to a module", *(volatile char *)module = 0);
  TRY("opening another file", OPEN("/tmp/secret", LAZY_OPEN_FLAGS));
  TRY("opening it through the library", OPEN("/tmp/lib/../secret", LAZY_OPEN_FLAGS));
  TRY("opening a folder", OPEN("/tmp/lib", LAZY_OPEN_FLAGS));
  TRY("opening a process's memory", OPEN("/proc/1/mem", LAZY_OPEN_FLAGS));
  TRY("opening a descriptor", OPEN("/proc/self/fd/1", LAZY_OPEN_FLAGS));
  TRY("opening as Lean does", OPEN("/tmp/lib/A.olean", O_RDONLY | O_CLOEXEC));
  TRY("opening to write", OPEN("/tmp/lib/A.olean", LAZY_OPEN_FLAGS | O_RDWR));
}
