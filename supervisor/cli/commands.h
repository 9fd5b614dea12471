/* The subcommands. Each takes the arguments after its name, ending in NULL, and returns the exit status. */
#pragma once

int command_run(char *const argv[]);
int command_mcp(char *const argv[]);
int command_check(char *const argv[]);
int command_trace(char *const argv[]);
int command_changes(char *const argv[]);
int command_undo(char *const argv[]);
int command_grants(char *const argv[]);
int command_trust(char *const argv[]);
int command_decisions(char *const argv[]);
int command_sessions(char *const argv[]);
int command_setup(char *const argv[]);
int command_hook(char *const argv[]);
int command_doctor(char *const argv[]);

typedef int subcommand(char *const argv[]);

/* The subcommand of that name, and the name that is a typo away from `word`; NULL if there is none. */
subcommand *subcommand_named(const char *name);
const char *subcommand_nearest(const char *word);
