/* The browsers that test tools download. They are too large to fetch for each workspace, so runs use the user's. */
#pragma once

#include "places/places.h"

void browsers_add(struct places *places);
