// Maps each file of a library when it is first read. This is a part of fork.c. Checker/Regions.lean declares its functions.
//
// Each module has five files, and each file has an address of its own. Mapping them all is slow, and so is forking then.
// So a few large mappings that cannot be read take their place. Those hold the addresses, so nothing else can come to
// lie there. Reading one raises a signal, whose handler maps the file.

#include <linux/landlock.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Lean never opens a file with just these flags. So a child whose proof opens one is killed, and is then compiled cold.
#define LAZY_OPEN_FLAGS (O_RDONLY | O_NOCTTY | O_NOFOLLOW)

struct lazy_file {
  size_t start, size;
  const char *path;
  // Whether the space between it and the file before it is held too.
  int follows_another;
};

// Once their addresses are held, they are sorted by address.
static struct lazy_file *lazy_files;
static size_t files_added, lazy_count;
static struct sigaction leans_own_action;
// It guards `follows_another`, and the space of which that speaks.
static char spaces_lock;

static void lock_spaces(void) {
  while (__atomic_test_and_set(&spaces_lock, __ATOMIC_ACQUIRE)) sched_yield();
}

static void unlock_spaces(void) { __atomic_clear(&spaces_lock, __ATOMIC_RELEASE); }

static size_t end_of(const struct lazy_file *file) {
  size_t page = getpagesize();
  return (file->start + file->size + page - 1) / page * page;
}

static int by_address(const void *left, const void *right) {
  const struct lazy_file *a = left, *b = right;
  return (a->start > b->start) - (a->start < b->start);
}

static int holding(const void *address, const void *entry) {
  const struct lazy_file *file = entry;
  return (size_t)address < file->start ? -1 : (size_t)address >= end_of(file);
}

// This takes the place of the C library's. Lean asks for each file's own address, and copies a file that cannot have it.
// So when it reads a further file, the space between the two lazy files around that address is given up.
void *mmap(void *place, size_t size, int access, int flags, int descriptor, off_t offset) {
  for (size_t each = 1; place && descriptor >= 0 && !(flags & MAP_FIXED) && each < lazy_count; each++) {
    if ((size_t)place >= lazy_files[each].start) continue;
    size_t start = end_of(&lazy_files[each - 1]);
    lock_spaces();
    if (start <= (size_t)place && lazy_files[each].follows_another) {
      lazy_files[each].follows_another = 0;
      munmap((void *)start, lazy_files[each].start - start);
    }
    unlock_spaces();
    break;
  }
  return (void *)syscall(SYS_mmap, place, size, access, flags, descriptor, offset);
}

// The mapping covers the held space after the file too. Otherwise each file would take two of Linux's 65,530 mappings.
static int map_file(const struct lazy_file *file) {
  int descriptor = syscall(SYS_openat, AT_FDCWD, file->path, LAZY_OPEN_FLAGS);
  if (descriptor < 0) return 0;
  struct stat status;
  void *place = (void *)file->start;
  const struct lazy_file *next = file + 1;
  lock_spaces();
  size_t size = next < lazy_files + lazy_count && next->follows_another ? next->start - file->start : file->size;
  int is_mapped = fstat(descriptor, &status) == 0 && (size_t)status.st_size == file->size &&
                  mmap(place, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == place;
  unlock_spaces();
  close(descriptor);
  return is_mapped;
}

static void map_on_fault(int signal, siginfo_t *fault, void *context) {
  // A second fault at one address is a write, which mapping the file again would not mend.
  static __thread void *previous;
  int error = errno;
  const struct lazy_file *file = bsearch(fault->si_addr, lazy_files, lazy_count, sizeof *file, holding);
  if (file == NULL || fault->si_addr == previous || !map_file(file)) {
    // The fault happens again, and ends the process.
    sigaction(signal, &leans_own_action, NULL);
  }
  previous = fault->si_addr;
  errno = error;
}

// Holds the addresses of the files from `first` to `last`, in as few mappings as what is already there allows.
// Returns the number of the first file whose address is not held.
static size_t hold(size_t first, size_t last) {
  void *place = (void *)lazy_files[first].start;
  size_t size = end_of(&lazy_files[last]) - lazy_files[first].start;
  void *held = mmap(place, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  if (held == place) {
    for (size_t each = first + 1; each <= last; each++) lazy_files[each].follows_another = 1;
    return last + 1;
  }
  if (held != MAP_FAILED) munmap(held, size);
  if (first == last) return first;
  size_t middle = (first + last) / 2, next = hold(first, middle);
  return next > middle ? hold(next, last) : next;
}

static void let_go(size_t count) {
  for (size_t each = 0; each < count; each++) {
    size_t start = lazy_files[each].follows_another ? end_of(&lazy_files[each - 1]) : lazy_files[each].start;
    munmap((void *)start, end_of(&lazy_files[each]) - start);
  }
}

// The path must outlive the process, as one in a mapped file does.
lean_obj_res erdos_add_lazy_file(b_lean_obj_arg path, size_t start, size_t size) {
  require(lazy_count == 0, "a second library");
  if (files_added % 4096 == 0) lazy_files = realloc(lazy_files, (files_added + 4096) * sizeof *lazy_files);
  require(lazy_files != NULL, "realloc");
  lazy_files[files_added++] = (struct lazy_file){start, size, lean_string_cstr(path), 0};
  return done();
}

// Answers whether the files are lazy now. They are not if two overlap, or if something else lies in the place of one.
lean_obj_res erdos_hold_addresses(void) {
  qsort(lazy_files, files_added, sizeof *lazy_files, by_address);
  // Held addresses would use up a limit on the address space.
  struct rlimit space;
  int is_possible = files_added > 0 && getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur == RLIM_INFINITY;
  for (size_t each = 1; each < files_added; each++) is_possible &= end_of(&lazy_files[each - 1]) <= lazy_files[each].start;
  size_t held = is_possible ? hold(0, files_added - 1) : 0;
  if (is_possible && held == files_added) {
    lazy_count = files_added;
    struct sigaction action = {.sa_sigaction = map_on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    require(sigaction(SIGSEGV, &action, &leans_own_action) == 0, "sigaction");
  } else {
    let_go(held);
  }
  return lean_io_result_mk_ok(lean_box(lazy_count > 0));
}

// From now on, this thread and its later ones can open no folder, and no file outside Lean's search path.
static void read_only_the_library(void) {
  struct landlock_ruleset_attr handled = {.handled_access_fs = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR};
  int rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
  require(rules >= 0, "landlock_create_ruleset");
  char *rest = strdup(getenv("LEAN_PATH") ?: "");
  for (char *path; (path = strsep(&rest, ":"));) {
    struct landlock_path_beneath_attr folder = {LANDLOCK_ACCESS_FS_READ_FILE, open(path, O_PATH)};
    if (folder.parent_fd < 0) continue;
    require(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &folder, 0) == 0, "landlock_add_rule");
    close(folder.parent_fd);
  }
  require(syscall(SYS_landlock_restrict_self, rules, 0) == 0, "landlock_restrict_self");
  close(rules);
}

// Tries Landlock on some of the files, since a kernel may lack it and a file system may not work with it.
static int landlock_works(void) {
  pid_t trial = fork();
  require(trial >= 0, "fork");
  if (trial == 0) {
    close(STDERR_FILENO);
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "no_new_privs");
    read_only_the_library();
    for (size_t each = 0; each < lazy_count; each += lazy_count / 64 + 1) require(map_file(&lazy_files[each]), "map");
    _exit(0);
  }
  int status;
  return waitpid(trial, &status, 0) == trial && status == 0;
}

// A child may open files only if Landlock can keep it to the library. Otherwise its parent maps them all.
static int lets_children_open_the_library(void) {
  if (lazy_count > 0 && landlock_works()) return 1;
  for (size_t each = 0; each < lazy_count; each++) require(map_file(&lazy_files[each]), lazy_files[each].path);
  return 0;
}
