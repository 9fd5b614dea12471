#include "terminal/view.h"

#include "common/strlist.h"
#include "common/text.h"

enum {
    WIDEST = 79,
    NARROWEST = 4,
    MARGIN = 2,
    CHOICES_WIDTH = 44,
};

#define PLAIN "\033[m"
#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define REVERSE "\033[1;7m"

static const struct {
    char key;
    const char *label;
    const char *meaning;
} choices[] = {
    [CHOICE_ALLOW] = { 'a', "Allow", "For this run only." },
    [CHOICE_ALLOW_ALL] = { 'A', "Allow All", "Remembered: allowed in later runs too." },
    [CHOICE_REJECT] = { 'r', "Reject", "Remembered: refused in later runs too." },
};

static const char *const outcomes[] = {
    [PROMPT_UNAVAILABLE] = "not asked",      [PROMPT_DISMISSED] = "dismissed",      [PROMPT_REJECT] = "rejected",
    [PROMPT_ALLOW] = "allowed for this run", [PROMPT_ALLOW_ALL] = "always allowed",
};

/* The last column stays empty, since terminals differ on what a full line does to the cursor. */
static size_t text_width(const struct view *view)
{
    unsigned usable = view->columns > WIDEST ? WIDEST : view->columns - 1;

    return usable < NARROWEST + MARGIN ? NARROWEST : usable - MARGIN;
}

/* Adds `text`, escaped, as lines of at most `width` columns, broken after a space or a slash where one is near. */
static void add_lines(struct strlist *lines, size_t width, const char *style, const char *text)
{
    AUTO_BUF struct buf safe = { 0 };

    text_add_escaped(&safe, text, strlen(text));
    for (size_t at = 0; at < safe.length;) {
        const char *rest = safe.data + at;
        size_t size = text_fitting(rest, safe.length - at, width);

        for (size_t end = size; at + size < safe.length && end > size / 2; end--) {
            if (rest[end - 1] == ' ' || rest[end - 1] == '/') {
                size = end;
                break;
            }
        }
        strlist_take(lines, xformat("%s%.*s" PLAIN, style, (int)size, rest));
        at += size;
    }
}

static size_t padding(size_t width, size_t used)
{
    return used < width ? width - used : 1;
}

static const char *scope(const struct view *view)
{
    return view->widened ? " anything in" : "";
}

static const char *shown_target(const struct view *view)
{
    return view->widened ? view->prompt->folder : view->prompt->target;
}

static void add_title(const struct view *view, struct strlist *lines)
{
    const struct prompt *prompt = view->prompt;
    AUTO_BUF struct buf title = { 0 };

    if (view->armed)
        buf_format(&title, "Allow the \"%s\" tool call?", prompt->tool);
    else
        buf_add_str(&title, "pegg-run has a question");
    if (prompt->word)
        buf_format(&title, "%*s[word: %s]",
                   (int)padding(text_width(view), title.length + strlen("[word: ]") + strlen(prompt->word)), "",
                   prompt->word);
    add_lines(lines, text_width(view), BOLD, title.data);
}

static void add_request(const struct view *view, struct strlist *lines)
{
    const struct prompt *prompt = view->prompt;
    size_t width = text_width(view);
    AUTO_FREE char *who =
        xformat("%s wants to %s%s", prompt->program ? prompt->program : "It", prompt->verb, scope(view));

    add_lines(lines, width, "", who);
    add_lines(lines, width - MARGIN, view->colour ? "  \033[1;36m" : "  " BOLD, shown_target(view));
    if (prompt->why && prompt->why[0]) {
        AUTO_FREE char *why = xformat("Why ask: %s", prompt->why);

        add_lines(lines, width, "", why);
    }
}

static void add_choices(const struct view *view, struct strlist *lines)
{
    AUTO_BUF struct buf line = { 0 };

    for (enum choice i = 0; i < CHOICE_COUNT; i++) {
        buf_format(&line, "%s %s (%c) " PLAIN, i == view->choice ? REVERSE : "", choices[i].label, choices[i].key);
        if (i + 1 == CHOICE_COUNT || text_width(view) < CHOICES_WIDTH)
            strlist_take(lines, buf_take(&line));
        else
            buf_add_str(&line, "  ");
    }
}

static void add_code(const struct view *view, struct strlist *lines)
{
    AUTO_FREE char *text = xformat("Type %s to answer: %.*s", view->code, (int)view->typed, view->code);

    add_lines(lines, text_width(view), BOLD, text);
    add_lines(lines, text_width(view), FAINT, "What you type now does not reach the agent.   Esc: dismiss");
}

static void add_controls(const struct view *view, struct strlist *lines)
{
    const char *widen = !view->prompt->folder ? "" : view->widened ? "w: only this path   " : "w: whole folder   ";
    AUTO_FREE char *keys = xformat("arrows, Enter: choose   %sEsc: dismiss", widen);

    add_choices(view, lines);
    if (view->leaving)
        add_lines(lines, text_width(view), BOLD, "Dismissing. Esc again cancels the run.");
    else
        add_lines(lines, text_width(view), FAINT, choices[view->choice].meaning);
    add_lines(lines, text_width(view), FAINT, keys);
}

static void draw_line(const struct view *view, const char *text, unsigned *count, struct buf *out)
{
    buf_format(out, "%s%s%s" PLAIN " %s", (*count)++ ? "\r\n" : "", view->colour ? "\033[33m" : "",
               view->unicode ? "\u2503" : "|", text);
}

static void draw_lines(const struct view *view, const struct strlist *lines, size_t first, size_t limit,
                       unsigned *count, struct buf *out)
{
    for (size_t i = first; i < lines->count && i - first < limit; i++)
        draw_line(view, lines->items[i], count, out);
}

unsigned view_draw(const struct view *view, struct buf *out)
{
    AUTO_STRLIST struct strlist title = { 0 };
    AUTO_STRLIST struct strlist request = { 0 };
    AUTO_STRLIST struct strlist gap = { 0 };
    AUTO_STRLIST struct strlist controls = { 0 };
    unsigned count = 0;

    add_title(view, &title);
    add_request(view, &request);
    (view->code[0] ? add_code : add_controls)(view, &controls);

    /* Nothing of the request is left out: what does not fit, with two lines between the parts, is paged. */
    size_t fixed = title.count + controls.count + 2;
    size_t room = view->rows > fixed ? view->rows - fixed : 1;
    size_t pages = request.count > room ? 1 + (request.count - 1) / room : 1;
    size_t page = pages > 1 ? view->page % pages : 0;
    AUTO_FREE char *more = xformat("Part %zu of %zu. Space: more", page + 1, pages);
    add_lines(&gap, text_width(view), REVERSE, more);

    draw_lines(view, &title, 0, SIZE_MAX, &count, out);
    draw_line(view, "", &count, out);
    draw_lines(view, &request, page * room, room, &count, out);
    draw_line(view, pages > 1 ? gap.items[0] : "", &count, out);
    draw_lines(view, &controls, 0, view->armed ? SIZE_MAX : 0, &count, out);
    return count;
}

void view_draw_outcome(const struct view *view, enum prompt_answer answer, struct buf *out)
{
    AUTO_FREE char *text =
        xformat("%s: %s%s %s", outcomes[answer], view->prompt->verb, scope(view), shown_target(view));
    AUTO_BUF struct buf safe = { 0 };
    unsigned count = 0;

    text_add_escaped(&safe, text, strlen(text));
    bool whole = text_fitting(safe.data, safe.length, text_width(view)) == safe.length;
    size_t size = whole ? safe.length : text_fitting(safe.data, safe.length, text_width(view) - strlen("..."));
    AUTO_FREE char *line = xformat(FAINT "%.*s%s" PLAIN "\r\n", (int)size, safe.data, whole ? "" : "...");
    draw_line(view, line, &count, out);
}
