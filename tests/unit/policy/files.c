/* From the facts about a path to a verdict. */
#include "tests/unit/policy/setup.h"

#define INSIDE .zone = ZONE_WORKSPACE
#define HIDDEN INSIDE, .hiding.by = HIDDEN_BY_GITIGNORE
#define GRANTED(grant) .covered = GRANT_##grant, .named = GRANT_##grant
#define BYPASS .mode = MODE_BYPASS_PERMISSIONS
#define IS(result, why) .decision = (result), .cause = CAUSE_##why

static const struct {
    enum file_op op;
    struct path_facts facts;
    enum decision decision;
    enum cause cause;
    enum policy_mode mode;
    enum agent agent;
} rows[] = {
    { FILE_READ, { 0 }, IS(ASK, OUT_OF_BOUNDS) },
    { FILE_READ, { 0 }, IS(ASK, OUT_OF_BOUNDS), .mode = MODE_CI },
    { FILE_READ, { 0 }, IS(ALLOW, MODE), BYPASS },
    { FILE_READ, { .routine_probe = true }, IS(DENY, OUT_OF_BOUNDS) },
    { FILE_EXECUTE, { 0 }, IS(DENY, OUT_OF_BOUNDS) },
    { FILE_EXECUTE, { .covered = GRANT_READ }, IS(ALLOW, MODE) },
    { FILE_WRITE, { .covered = GRANT_READ }, IS(ASK, OUT_OF_BOUNDS) },
    { FILE_WRITE, { .covered = GRANT_WRITE }, IS(ALLOW, MODE) },
    { FILE_WRITE, { 0 }, IS(DENY, MODE), .mode = MODE_PLAN },
    { FILE_REMOVE, { .covered = GRANT_WRITE }, IS(DENY, MODE) },
    { FILE_READ, { .zone = ZONE_BASELINE }, IS(ALLOW, BASELINE) },
    { FILE_CREATE, { .zone = ZONE_BASELINE }, IS(ASK, OUT_OF_BOUNDS) },
    { FILE_LIST, { .zone = ZONE_ABOVE }, IS(ALLOW, BASELINE) },
    { FILE_METADATA, { .zone = ZONE_ABOVE }, IS(ASK, OUT_OF_BOUNDS) },
    { FILE_REMOVE, { .zone = ZONE_SCRATCH }, IS(ALLOW, BASELINE), MODE_PLAN, AGENT_EXPLORER },
    { FILE_READ, { .zone = ZONE_FOREIGN, GRANTED(WRITE) }, IS(DENY, FOREIGN), BYPASS },

    { FILE_READ, { HIDDEN }, IS(DENY, HIDDEN) },
    { FILE_REMOVE, { HIDDEN }, IS(DENY, HIDDEN) },
    { FILE_READ, { HIDDEN, .covered = GRANT_WRITE }, IS(DENY, HIDDEN) },
    { FILE_READ, { HIDDEN, GRANTED(READ) }, IS(ALLOW, MODE) },
    { FILE_WRITE, { HIDDEN, GRANTED(READ) }, IS(DENY, HIDDEN) },
    { FILE_READ, { HIDDEN }, IS(ALLOW, MODE), BYPASS },
    { FILE_READ, { .credential_store = true, .covered = GRANT_READ }, IS(DENY, CREDENTIAL_STORE) },
    { FILE_READ, { .credential_store = true, GRANTED(READ) }, IS(ALLOW, MODE) },

    { FILE_READ, { INSIDE, .is_protected = true }, IS(ALLOW, MODE) },
    { FILE_CREATE, { INSIDE, .is_protected = true, .covered = GRANT_WRITE }, IS(ASK, PROTECTED) },
    { FILE_CREATE, { INSIDE, .is_protected = true }, IS(DENY, PROTECTED), .mode = MODE_CI },
    { FILE_CREATE, { INSIDE, .is_protected = true, .route = ROUTE_DRAFT }, IS(ALLOW, MODE) },
    { FILE_CREATE, { INSIDE, .is_protected = true, GRANTED(WRITE) }, IS(ALLOW, MODE) },
    { FILE_WRITE, { INSIDE, .linked_outside = true }, IS(ASK, OUT_OF_BOUNDS) },
    { FILE_WRITE, { INSIDE, .linked_outside = true, GRANTED(WRITE) }, IS(ALLOW, MODE) },

    { FILE_REMOVE, { INSIDE, .removal = REMOVAL_FREE }, IS(ALLOW, MODE) },
    { FILE_REPLACE, { INSIDE }, IS(ALLOW, MODE) },
    { FILE_MOVE_AWAY, { INSIDE }, IS(ALLOW, MODE) },
    { FILE_MOVE_AWAY, { INSIDE, .move = MOVE_LEAVES_KEEPING }, IS(DENY, MODE) },
    { FILE_MOVE_AWAY, { INSIDE, .move = MOVE_LEAVES_KEEPING, .removal = REMOVAL_FREE }, IS(ALLOW, MODE) },
    { FILE_MOVE_AWAY, { INSIDE, .move = MOVE_RECLASSIFIES }, IS(DENY, RECLASSIFIES) },

    { FILE_READ, { INSIDE, .pegg = PEGG_SCOPE_OTHER }, IS(ALLOW, MODE) },
    { FILE_CREATE, { INSIDE, .pegg = PEGG_SCOPE_OTHER }, IS(DENY, PEGG_SCOPE) },
    { FILE_CREATE, { INSIDE, .pegg = PEGG_SCOPE_RULES }, IS(ALLOW, MODE) },
    { FILE_CREATE, { INSIDE, .pegg = PEGG_SCOPE_FOLDER }, IS(ALLOW, MODE) },
    { FILE_MOVE_AWAY, { INSIDE, .pegg = PEGG_SCOPE_FOLDER }, IS(DENY, PEGG_SCOPE) },
    { FILE_CREATE, { INSIDE, .pegg = PEGG_SCOPE_PLANS }, IS(DENY, MODE), .mode = MODE_PLAN },
    { FILE_CREATE, { INSIDE, .pegg = PEGG_SCOPE_PLANS }, IS(ALLOW, AGENT_SCOPE), MODE_PLAN, AGENT_PLANNER },
    { FILE_CREATE, { INSIDE, .pegg = PEGG_SCOPE_FOLDER }, IS(ALLOW, AGENT_SCOPE), MODE_PLAN, AGENT_PLANNER },
    { FILE_REMOVE, { INSIDE, .pegg = PEGG_SCOPE_PLANS }, IS(DENY, MODE), .agent = AGENT_PLANNER },
    { FILE_CREATE, { INSIDE, .pegg = PEGG_SCOPE_RULES }, IS(DENY, AGENT_SCOPE), BYPASS, AGENT_PLANNER },
    { FILE_METADATA, { INSIDE, GRANTED(WRITE) }, IS(DENY, AGENT_SCOPE), BYPASS, AGENT_EXPLORER },
    { FILE_LINK_FROM, { INSIDE }, IS(DENY, AGENT_SCOPE), .agent = AGENT_EXPLORER },

    { FILE_CONNECT, { INSIDE }, IS(ASK, OUT_OF_BOUNDS) },
    { FILE_CONNECT, { .zone = ZONE_SCRATCH }, IS(ASK, OUT_OF_BOUNDS) },
    { FILE_CONNECT, { GRANTED(WRITE) }, IS(ALLOW, GRANT), .mode = MODE_CI },
    { FILE_CONNECT, { 0 }, IS(ALLOW, MODE), BYPASS },
    { FILE_CONNECT, { 0 }, IS(ASK, OUT_OF_BOUNDS), BYPASS, AGENT_EXPLORER },

    { FILE_READ, { .block_device = true, GRANTED(WRITE) }, IS(DENY, BLOCK_DEVICE), BYPASS },
    { FILE_READ, { .own_state = OWN_STATE_SECRET, GRANTED(WRITE) }, IS(DENY, OWN_STATE), BYPASS },
    { FILE_READ, { INSIDE, .own_state = OWN_STATE_READABLE }, IS(ALLOW, MODE) },
    { FILE_REPLACE, { INSIDE, .own_state = OWN_STATE_READABLE }, IS(DENY, OWN_STATE), BYPASS },
    { FILE_READ, { INSIDE, .key = KEY_PRIVATE, GRANTED(WRITE) }, IS(DENY, PRIVATE_KEY), BYPASS },
    { FILE_MOVE_AWAY, { INSIDE, .key = KEY_PRIVATE }, IS(DENY, PRIVATE_KEY), BYPASS },
    { FILE_READ, { INSIDE, .key = KEY_COMMITTED }, IS(DENY, PRIVATE_KEY) },
    { FILE_READ, { INSIDE, .key = KEY_COMMITTED, GRANTED(READ) }, IS(ALLOW, MODE) },
};

Test(files, facts_give_the_verdict)
{
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_POLICY struct policy policy = policy_in(rows[i].mode);

        policy.agent = rows[i].agent;
        struct verdict verdict = decide(&policy, file_action(rows[i].op, "/x", rows[i].facts));

        cr_expect(verdict.decision == rows[i].decision && verdict.cause == rows[i].cause, "row %zu: %s, cause %d", i,
                  decision_names[verdict.decision], verdict.cause);
    }
}

Test(files, an_allow_rule_lifts_the_mode_and_nothing_else)
{
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_POLICY struct policy policy = policy_in(rows[i].mode);

        policy.agent = rows[i].agent;
        add_rule(&policy, ALLOW, (struct rule_text){ .path_pattern = "/**" });
        if (rows[i].cause != CAUSE_MODE)
            cr_expect_eq(decide(&policy, file_action(rows[i].op, "/x", rows[i].facts)).decision, rows[i].decision,
                         "row %zu", i);
    }
}

Test(files, permission_allow_lifts_bounds_but_not_the_policy_or_sockets)
{
    AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);
    struct path_facts outside = { 0 };

    set_permission(&policy, "run", PERMISSION_ALLOW);
    cr_expect_eq(decide(&policy, file_action(FILE_WRITE, "/x", outside)).decision, ALLOW);
    cr_expect_eq(decide(&policy, file_action(FILE_REMOVE, "/x", outside)).decision, DENY);
    cr_expect_eq(decide(&policy, file_action(FILE_CONNECT, "/x", outside)).decision, ASK);
}

Test(files, two_reasons_to_ask_are_one_question_for_a_person)
{
    AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);
    struct action outside = file_action(FILE_READ, "/srv/x", (struct path_facts){ 0 });

    cr_expect_not(decide(&policy, outside).needs_person);
    add_rule(&policy, ASK, (struct rule_text){ .path_pattern = "/srv/*" });
    cr_expect(decide(&policy, outside).needs_person);
}
