// Prints the page at HOST PORT, found by Go's own resolver.
package main

import (
	"io"
	"net"
	"os"
)

func main() {
	connection, err := net.Dial("tcp", net.JoinHostPort(os.Args[1], os.Args[2]))
	if err != nil {
		println(err.Error())
		os.Exit(1)
	}
	io.WriteString(connection, "GET / HTTP/1.0\r\n\r\n")
	io.Copy(os.Stdout, connection)
}
