#include "ignore/watch.h"

#include "common/hash.h"
#include "ignore/patterns.h"
#include "state/recent_folders.h"
#include "state/store.h"
#include "state/write_events.h"

/* The user's editor draws on the same allowance. */
#define MAX_WATCHES 2048
#define FOLDER_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_ONLYDIR)
#define TOP_EVENTS (FOLDER_EVENTS | IN_MOVE_SELF | IN_DELETE_SELF)
#define FILE_EVENTS (IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_DONT_FOLLOW | IN_MASK_ADD)

void ignore_watch_init(struct ignore_watch *watch)
{
    *watch = (struct ignore_watch){ .fd = -1, .epoch = 1, .news = 1, .lock = PTHREAD_MUTEX_INITIALIZER };
}

/* Call with the lock held. */
static void start_afresh(struct ignore_watch *watch, bool goes_on)
{
    inotify_close(&(int){ watch->fd });
    watch->fd = goes_on ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;
    watch->epoch++;
    watch->news++;
}

void ignore_watch_stop(struct ignore_watch *watch)
{
    LOCK_SCOPE(&watch->lock);
    watch->looks = WATCH_AFTER_LOOKS;
    start_afresh(watch, false);
}

void ignore_watch_count_look(struct ignore_watch *watch)
{
    if (watch->looks >= WATCH_AFTER_LOOKS || ++watch->looks != WATCH_AFTER_LOOKS)
        return;
    LOCK_SCOPE(&watch->lock);
    start_afresh(watch, true);
}

static _Atomic uint32_t *losses_of(struct ignore_watch *watch, const char *name, size_t length)
{
    return &watch->losses[hash_bytes(name, length) % ARRAY_LEN(watch->losses)];
}

uint32_t ignore_watch_losses(struct ignore_watch *watch, const char *name, size_t length)
{
    return *losses_of(watch, name, length);
}

/* An event with no name is about a watched file or folder itself, or says that others were lost. */
static void on_event(void *context, const struct inotify_event *event)
{
    struct ignore_watch *watch = context;
    bool is_folder = event->mask & IN_ISDIR, is_loss = is_folder && (event->mask & (IN_DELETE | IN_MOVE));
    bool changes_rules = event->len ? STR_IN(event->name, ignore_file_names)
                                    : event->mask != IN_IGNORED && event->mask != (IN_ATTRIB | IN_ISDIR);

    if (is_loss && event->len)
        ++*losses_of(watch, event->name, strlen(event->name));
    watch->epoch += changes_rules;
    watch->news +=
        changes_rules || (is_folder && !(event->mask & IN_CREATE)) || (event->len && str_eq(event->name, ".git"));
}

uint64_t ignore_watch_count_news(void *context)
{
    struct ignore_watch *watch = context;

    if (watch->fd < 0)
        return 0;
    LOCK_SCOPE(&watch->lock);
    inotify_visit(watch->fd, on_event, watch);
    return watch->fd < 0 ? 0 : watch->news;
}

uint64_t ignore_watch_epoch(struct ignore_watch *watch)
{
    return recent_folders_news() || ignore_watch_count_news(watch) ? watch->epoch : 0;
}

bool ignore_watch_add(struct ignore_watch *watch, const char *path, bool is_top)
{
    bool is_folder = str_ends(path, "/");
    struct statfs filesystem;

    if (is_folder && (statfs(path, &filesystem) < 0 || !filesystem_is_local(&filesystem)))
        return false;
    LOCK_SCOPE(&watch->lock);
    int number = inotify_add_watch(watch->fd, path, !is_folder ? FILE_EVENTS : is_top ? TOP_EVENTS : FOLDER_EVENTS);

    /* Watches are numbered in order, and one that is there already keeps its number. */
    if (number > MAX_WATCHES)
        start_afresh(watch, true);
    return number >= 0 && number <= MAX_WATCHES;
}
