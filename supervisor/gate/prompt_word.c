#include "gate/prompt_word.h"

#include <fcntl.h>
#include <sys/random.h>

#include "common/file.h"
#include "common/text.h"

#define FILE_NAME "prompt-seal"

enum {
    WORD_LETTERS = 8,
    WORD_LIMIT = 64,
};

static void make_word(int folder)
{
    static const char *const letters[] = { "bdfghjklmnprstvz", "aeiou" };
    unsigned char word[WORD_LETTERS + 1];

    if (getrandom(word, WORD_LETTERS, 0) != WORD_LETTERS)
        return;
    for (size_t i = 0; i < WORD_LETTERS; i++)
        word[i] = (unsigned char)letters[i % 2][word[i] % strlen(letters[i % 2])];
    word[WORD_LETTERS] = '\n';
    file_replace_at(folder, FILE_NAME, 0600, word, sizeof(word), false);
}

char *prompt_word_load(const char *pegg_home)
{
    AUTO_BUF struct buf text = { 0 };

    folder_make_all(pegg_home, 0700);
    AUTO_CLOSE int folder = open(pegg_home, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return NULL;
    if (faccessat(folder, FILE_NAME, F_OK, 0) < 0)
        make_word(folder);
    if (file_read_at(folder, FILE_NAME, 0, WORD_LIMIT, &text) < 0)
        return NULL;

    const char *word = buf_str(&text) + text_bom_length(text.data, text.length);
    size_t length = strcspn(word, "\r\n");
    return length ? xstrndup(word, length) : NULL;
}
