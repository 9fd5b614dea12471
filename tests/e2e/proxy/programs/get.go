package main

import (
	"io"
	"net/http"
	"os"
)

func main() {
	for _, url := range os.Args[1:] {
		request, _ := http.NewRequest("GET", url, nil)
		request.Header.Set("Authorization", "Bearer "+os.Getenv("TOKEN"))
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			panic(err)
		}
		io.Copy(os.Stdout, reply.Body)
	}
}
