/*
 * What a thread has learnt about the last few folders that it worked in. A folder is noted only while it and all above
 * it in the project are watched (ignore/watch.h), and what is known of it holds until that watch has news.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct recent_folder {
    char *path;
    uint64_t news;   /* The watch's count when it was noted. */
    uint64_t number; /* No other note of this thread's has the same. */
    int64_t noted_ms;
    int fd;             /* O_PATH, or -1. */
    char *git_folder;   /* Of the nearest working tree, if that is known. */
    size_t tree_length; /* Of that tree's path. */
};

/*
 * From now until it is called with NULL, the thread serves one request that moves nothing. `count_news` is called once
 * in that time, on first need, and gives 0 if nothing is watched.
 */
void recent_folders_set_watch(uint64_t (*count_news)(void *watch), void *watch);
/* That count; 0 outside such a request. */
uint64_t recent_folders_news(void);

/* The folder is the first `length` bytes of `path`. What the second gives is good until the next note. */
void recent_folders_note(const char *path, size_t length);
struct recent_folder *recent_folders_find(const char *path, size_t length);

/* Takes over `*fd` if the note with that number is still there and has no descriptor. */
void recent_folders_give_fd(uint64_t number, int *fd);
