// Lets a child map each file of the library when it first reads it. This is a part of fork.c.
//
// Lean maps five files for each module, and a fork copies every mapping. Most children read few of them.
// So the parent puts a few large mappings that cannot be read in their place.
// Those hold the addresses, so nothing else can come to lie there. Reading one raises a signal, which maps the file.
//
// The child must then open files. Landlock keeps it to reading the library, so without Landlock nothing is lazy.

#include <ctype.h>
#include <limits.h>
#include <linux/landlock.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Lean never opens a file with just these flags. So a proof that opens one is still killed, and is then compiled cold.
#define LAZY_OPEN_FLAGS (O_RDONLY | O_NOCTTY | O_NOFOLLOW)
#define MOST_LAZY_FILES (1 << 17)
#define MOST_FOLDERS 1024

struct lazy_file {
  size_t start, end, offset, inode;
  const char *path;
  // Whether only an unreadable mapping lies between it and the lazy file before it.
  int follows_another;
};

// They are sorted by address.
static struct lazy_file lazy_files[MOST_LAZY_FILES];
static size_t lazy_count;
static const char *library_folders[MOST_FOLDERS];
static size_t folder_count;
static struct sigaction leans_own_action;
static int may_have_threads;

static int compare_with_file(const void *address, const void *entry) {
  const struct lazy_file *file = entry;
  return (size_t)address < file->start ? -1 : (size_t)address >= file->end;
}

// This takes the place of the C library's. Lean asks for each file's own address, and copies a file that cannot have it.
// So when a child reads a further file before it is confined, the space between the two lazy files around it is given up.
void *mmap(void *place, size_t size, int access, int flags, int descriptor, off_t offset) {
  for (size_t each = 1; place && !(flags & MAP_FIXED) && !may_have_threads && each < lazy_count; each++) {
    size_t start = lazy_files[each - 1].end, end = lazy_files[each].start;
    if (lazy_files[each].follows_another && start <= (size_t)place && (size_t)place < end) {
      lazy_files[each].follows_another = 0;
      munmap((void *)start, end - start);
    }
  }
  return (void *)syscall(SYS_mmap, place, size, access, flags, descriptor, offset);
}

// Fails unless the path still names the file that the parent had mapped.
static int map_again(const struct lazy_file *file) {
  int descriptor = syscall(SYS_openat, AT_FDCWD, file->path, LAZY_OPEN_FLAGS);
  if (descriptor < 0) return 0;
  struct stat status;
  void *place = (void *)file->start;
  int is_mapped =
      fstat(descriptor, &status) == 0 && status.st_ino == file->inode &&
      mmap(place, file->end - file->start, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, file->offset) == place;
  close(descriptor);
  return is_mapped;
}

static void map_on_fault(int signal, siginfo_t *fault, void *context) {
  // A second fault at one address is a write, which mapping the file again would not mend.
  static __thread void *previous;
  int error = errno;
  const struct lazy_file *file = bsearch(fault->si_addr, lazy_files, lazy_count, sizeof *file, compare_with_file);
  if (file == NULL || fault->si_addr == previous || !map_again(file)) {
    // The fault happens again, and ends the child.
    sigaction(signal, &leans_own_action, NULL);
  }
  previous = fault->si_addr;
  errno = error;
}

static int starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static int ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static void find_library_folders(void) {
  char *rest = strdup(getenv("LEAN_PATH") ?: "");
  for (char *folder; folder_count < MOST_FOLDERS && (folder = strsep(&rest, ":"));) {
    if (folder[0] == '/' && access(folder, F_OK) == 0) library_folders[folder_count++] = folder;
  }
}

static int is_part_of_a_module(const char *path) {
  int is_in_the_library = 0;
  for (size_t each = 0; each < folder_count; each++) {
    is_in_the_library |= starts_with(path, library_folders[each]) && path[strlen(library_folders[each])] == '/';
  }
  return is_in_the_library && (ends_with(path, ".olean") || ends_with(path, ".olean.server") ||
                               ends_with(path, ".olean.private") || ends_with(path, ".ir") || ends_with(path, ".ir.sig"));
}

// Fills `lazy_files` with those of which the parent has changed no page.
// It allocates nothing meanwhile, since a new mapping could come to lie between two that it has read.
static void find_lazy_files(void) {
  static char buffer[BUFSIZ], line[4 * PATH_MAX + 256], paths[MOST_LAZY_FILES * 256];
  FILE *mappings = fopen("/proc/self/smaps", "r");
  require(mappings != NULL && setvbuf(mappings, buffer, _IOFBF, sizeof buffer) == 0, "/proc/self/smaps");
  struct lazy_file file = {0};
  char *path = paths;
  int is_lazy = 0;
  while (lazy_count < MOST_LAZY_FILES && path + sizeof line < paths + sizeof paths && fgets(line, sizeof line, mappings)) {
    if (!isupper(line[0])) {  // A mapping's first line begins with its address.
      struct stat status;
      file.follows_another = is_lazy;
      file.path = path;
      is_lazy = sscanf(line, "%zx-%zx %*s %zx %*s %zu %[^\n]", &file.start, &file.end, &file.offset, &file.inode, path) == 5 &&
                is_part_of_a_module(path) && stat(path, &status) == 0 && status.st_ino == file.inode;
    } else if (starts_with(line, "Anonymous:") || starts_with(line, "Swap:")) {
      is_lazy = is_lazy && ends_with(line, " 0 kB\n");
    } else if (is_lazy && starts_with(line, "VmFlags:")) {  // This is its last line.
      lazy_files[lazy_count++] = file;
      path += strlen(path) + 1;
    }
  }
  fclose(mappings);
}

// The parent must run none of Lean's code after this.
static void make_mappings_lazy(void) {
  if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) < 1) return;
  find_library_folders();
  find_lazy_files();
  for (size_t first = 0, last; first < lazy_count; first = last + 1) {
    for (last = first; last + 1 < lazy_count && lazy_files[last + 1].follows_another;) last++;
    void *place = (void *)lazy_files[first].start;
    size_t size = lazy_files[last].end - lazy_files[first].start;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    require(mmap(place, size, PROT_NONE, flags, -1, 0) == place, "mmap");
  }
  struct sigaction action = {.sa_sigaction = map_on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  require(sigaction(SIGSEGV, &action, &leans_own_action) == 0, "sigaction");
}

// From now on, this thread and its later ones can open no folder, and no file outside the library.
static void read_only_the_library(void) {
  may_have_threads = 1;
  struct landlock_ruleset_attr handled = {.handled_access_fs = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR};
  int rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
  require(rules >= 0, "landlock_create_ruleset");
  for (size_t each = 0; each < folder_count; each++) {
    struct landlock_path_beneath_attr folder = {LANDLOCK_ACCESS_FS_READ_FILE, open(library_folders[each], O_PATH)};
    require(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &folder, 0) == 0, "landlock_add_rule");
    close(folder.parent_fd);
  }
  require(syscall(SYS_landlock_restrict_self, rules, 0) == 0, "landlock_restrict_self");
  close(rules);
}
