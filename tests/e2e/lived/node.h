/* What the JavaScript projects share. */
#pragma once

#include "tests/e2e/lived/lived.h"

#define HUSKY PEGG_SOURCE_DIR "/build/npm/node_modules/husky"
#define HEAVY_PACKAGES "@lived@/npm/node_modules"

/* Debian's node is too old for the heavy packages. */
#define NEW_NODE_FOLDER "@lived@/node/bin"
#define NEW_NODE NEW_NODE_FOLDER "/node"
#define PATH_WITH_NEW_NODE "PATH=@home@/.local/bin:" NEW_NODE_FOLDER ":/usr/bin:/bin"

/* It has husky, and the packages two, three, four and five, which export their number. */
#define NPM_REGISTRY "exec node " LIVED_SOURCE "/npm_registry.mjs @out@/registry " HUSKY
#define USERS_NPMRC                                                                   \
    {                                                                                 \
        "@home@/.npmrc", "registry=http://127.0.0.1:4873/\n//127.0.0.1:4873/"         \
                         ":_authToken=@secret@\naudit=false\nupdate-notifier=false\n" \
    }
