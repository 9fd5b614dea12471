/* Inside json_scan.h: the characters, escapes and strings that both checking and reading a text go through. */
#pragma once

#include "common/text.h"

static inline bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_surrogate(uint32_t code)
{
    return code >= 0xd800 && code <= 0xdfff;
}

static inline bool read_unit(const char *at, const char *end, uint32_t *ret)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return false;
    *ret = 0;
    for (int i = 2; i < 6; i++) {
        int lower = at[i] | 0x20;

        if (!is_digit(at[i]) && (lower < 'a' || lower > 'f'))
            return false;
        *ret = *ret << 4 | (uint32_t)(is_digit(at[i]) ? at[i] - '0' : lower - 'a' + 10);
    }
    return true;
}

/* The length of the escape at `at`, or 0 if it is not one. A surrogate pair counts as one. */
static inline size_t read_escape(const char *at, const char *end, uint32_t *ret_code)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = end - at >= 2 ? memchr(letters, at[1], sizeof(letters) - 1) : NULL;
    uint32_t low;

    if (letter) {
        *ret_code = (uint32_t)meanings[letter - letters];
        return 2;
    }
    if (!read_unit(at, end, ret_code))
        return 0;
    if ((*ret_code & 0xfc00) != 0xd800 || !read_unit(at + 6, end, &low) || (low & 0xfc00) != 0xdc00)
        return 6;
    *ret_code = 0x10000 + ((*ret_code & 0x3ff) << 10 | (low & 0x3ff));
    return 12;
}

/* Past the printable ASCII that needs no escape: nearly all of most strings, so it goes a word at a time. */
static inline const char *skip_plain(const char *at, const char *end)
{
    const uint64_t ones = 0x0101010101010101ULL;

    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        if ((word | (word - ones * 0x20) | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones)) & ones * 0x80)
            break;
    }
    while (at < end && (signed char)*at >= 0x20 && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* Past the closing quote of a valid string. */
static inline const char *string_end(const char *at, const char *end)
{
    for (at++;; at += *at == '\\' ? 2 : 1) {
        at = skip_plain(at, end);
        if (*at == '"')
            return at + 1;
    }
}
