/* The records in made.h that are about a name and not a file. Such a record has a hash of the name for its inode. */
#include "state/made_record.h"

/* Call with a table open. */
static uint64_t name_key(const struct made *made, uint64_t folder, const char *name)
{
    return made_table_name_key((struct hash_key){ { made->key[0], made->key[1] } }, folder, name);
}

static bool find_name(struct made *made, uint64_t folder, const char *name, struct made_record *ret)
{
    int table = made_table_to_read(made);

    return table >= 0 && (made_record_find(table, name_key(made, folder, name), ret) ||
                          made_record_find(table, made_table_old_name_key(folder, name), ret));
}

void made_link_add(struct made *made, const struct made_link *link)
{
    struct identity file;

    if (identity_at(link->file, "", &file) == 0 && made_table_to_write(made) >= 0)
        made_amend(
            made,
            &(struct identity){ .inode = name_key(made, link->folder, link->name), .generation = file.generation },
            (struct made_change){ .is_new = true, .add_marks = MADE_NAME });
}

void made_link_remove(struct made *made, const struct made_link *link)
{
    struct made_record record;

    if (find_name(made, link->folder, link->name, &record)) {
        made_forget(made, record.inode);
        made_forget(made, made_table_old_name_key(link->folder, link->name));
    }
}

struct made_facts made_link_get(struct made *made, const struct made_link *link)
{
    struct made_record record;
    struct identity file;

    if (!find_name(made, link->folder, link->name, &record) || identity_at(link->file, "", &file) < 0 ||
        file.generation != record.generation)
        return (struct made_facts){ 0 };
    return (struct made_facts){ .marks = record.marks,
                                .by_this_run = made_record_is_by_this_run(made, made_table_to_read(made), &record) };
}
