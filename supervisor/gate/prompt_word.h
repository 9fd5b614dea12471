/* A made-up word that every real prompt shows. It is kept where the sandbox cannot read, so a painted one lacks it. */
#pragma once

/* The user's word as a new string, made on first use. NULL if it can be neither read nor stored. */
char *prompt_word_load(const char *pegg_home);
