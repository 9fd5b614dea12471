/* Prints the page at HOST PORT, from the first address that the look-up gives. */
#include <netdb.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

int main(int count, char **words)
{
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found = NULL;
    char page[512];

    if (count != 3 || getaddrinfo(words[1], words[2], &hints, &found) != 0)
        return 1;
    int fd = socket(found->ai_family, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, found->ai_addr, found->ai_addrlen) < 0 || dprintf(fd, "GET / HTTP/1.0\r\n\r\n") < 0)
        return 1;
    for (ssize_t length; (length = read(fd, page, sizeof(page))) > 0;)
        printf("%.*s", (int)length, page);
    return 0;
}
