# Language level, warnings, hardening and sanitizers.

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include(CheckPIESupported)
check_pie_supported()

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/supervisor)
add_compile_definitions(_GNU_SOURCE PCRE2_CODE_UNIT_WIDTH=8 PEGG_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -ffunction-sections -fdata-sections $<$<BOOL:${PEGG_WERROR}>:-Werror>)
# Every symbol is bound at the start, so calls need not go by way of the PLT.
add_compile_options(-fno-plt)
add_link_options(LINKER:--as-needed,--gc-sections,-z,relro,-z,now,-z,noexecstack)

add_library(pegg-warnings INTERFACE)
target_compile_options(pegg-warnings INTERFACE
    -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wvla -Wundef
    -Wimplicit-fallthrough -Wdouble-promotion)

add_library(pegg-hardening INTERFACE)
target_compile_options(pegg-hardening INTERFACE -fstack-protector-strong -fstack-clash-protection)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    target_compile_options(pegg-hardening INTERFACE -fcf-protection)
else()
    target_compile_options(pegg-hardening INTERFACE -mbranch-protection=standard)
endif()
if(PEGG_SANITIZE)
    target_compile_options(pegg-hardening INTERFACE -g -fsanitize=${PEGG_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(pegg-hardening INTERFACE -fsanitize=${PEGG_SANITIZE})
else()
    target_compile_options(pegg-hardening INTERFACE "$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=3>")
endif()
